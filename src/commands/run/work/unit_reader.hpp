#pragma once

#include <set>
#include <vector>

#include "commands/run/output/copier.hpp"
#include "commands/run/planning/identity.hpp"

namespace skysharp::commands {

struct LoadedUnit {
  std::int64_t unit;
  /// Empty if the results were copied from an earlier output.
  std::vector<Scene> scenes{};
  /// Otherwise these lack all that the processor gives.
  UnitResults results{};
  /// Why the scenes have flags and no observation; empty unless the unit failed.
  std::string error{};

  /// In the order of the rows.
  [[nodiscard]] std::vector<std::pair<const Scene*, const Source*>> sources() const;
};

/// Reads units. It keeps the last field open, since consecutive units tend to share one. It makes
/// no MPI call.
class UnitReader {
 public:
  /// `crashers` are the CrashLog's repeat offenders. All must outlive it.
  UnitReader(const Plan& plan, const Staging& staging, Notes& notes, Copier& copier,
             const std::set<std::int64_t>& crashers)
      : plan_(plan), staging_(staging), notes_(notes), copier_(copier), crashers_(crashers) {}

  /// A file that is damaged or has changed costs the unit, and throws nothing.
  LoadedUnit read(std::int64_t number);
  /// What the CrashLog knows a unit by.
  [[nodiscard]] std::int64_t suspect(std::int64_t unit) const;

 private:
  void load(const Plan::Unit& unit, LoadedUnit& loaded);
  void open(const Plan::Field& planned);
  /// Gives the unit its rows, and its sources in a scene that is flagged as unreadable.
  void list(const Plan::Unit& unit, std::vector<Source> sources, LoadedUnit& loaded) const;

  const Plan& plan_;
  const Staging& staging_;
  Notes& notes_;
  Copier& copier_;
  const std::set<std::int64_t>& crashers_;

  struct Open {
    std::int32_t index;
    InputWatch inputs;
    std::unique_ptr<survey::Field> field{};
    std::optional<std::vector<std::string>> warnings{};  ///< once it is checked
    bool has_delivered = false;
  };
  std::optional<Open> open_;
};

}  // namespace skysharp::commands
