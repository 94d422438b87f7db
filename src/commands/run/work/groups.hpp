#pragma once

#include <vector>

#include "commands/run/output/pass.hpp"
#include "commands/run/work/unit_reader.hpp"
#include "methods/lowrank.hpp"
#include "parallel/dispatcher.hpp"
#include "process/processor.hpp"

namespace skysharp::commands {

/// The objects of a unit that can take part in a group.
std::vector<methods::Member> members_of(const LoadedUnit& loaded, std::int64_t suspect,
                                        int threads);

/// Takes a run through the groups of a method that couples its objects. A group is consecutive
/// units; all are of nearly one size, and are fixed by the input alone.
class Groups {
 public:
  Groups(const parallel::World& world, std::int64_t group_size, const Plan& plan,
         UnitReader& reader, Pass& pass, int threads);

  /// Confines `pending` to its first group, and sets the shrinkage to that group's. All ranks share
  /// the work. Returns the time of all threads.
  Timings prepare(std::vector<parallel::Run>& pending, methods::Settings& settings);

 private:
  [[nodiscard]] std::int64_t group_of(std::int64_t unit) const;
  [[nodiscard]] std::int64_t first_unit_of(std::int64_t group) const;

  const parallel::World& world_;
  const Plan& plan_;
  UnitReader& reader_;
  Pass& pass_;
  int threads_;
  std::int64_t count_;
  std::int64_t current_ = -1;
};

}  // namespace skysharp::commands
