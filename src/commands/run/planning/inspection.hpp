// Opening fields to count their objects. The ranks share the work, and all call it together.

#pragma once

#include <map>
#include <set>

#include "commands/run/planning/notes.hpp"
#include "commands/run/planning/plan.hpp"

namespace skysharp::commands {

class Inspector {
 public:
  /// The fields of some sets, by their numbers. One that cannot be read has its error, and the
  /// objects of its catalogue if that can be.
  using Findings = std::map<std::int64_t, std::vector<Plan::Field>>;

  /// Only a `thorough` one reads pixels to check them, since all ranks wait for the slowest field.
  /// `crashers` are the CrashLog's repeat offenders.
  Inspector(const parallel::World& world, Notes& notes, bool thorough,
            const std::set<std::int64_t>& crashers)
      : world_(world), notes_(notes), thorough_(thorough), crashers_(crashers) {}

  /// Fields without a catalogue come back with their tiles, and as yet no objects.
  [[nodiscard]] Findings open(const std::vector<FileSet>& sets,
                              const std::vector<std::int64_t>& wanted) const;
  /// Finds and counts the objects of those.
  void detect(const std::vector<Plan::Field*>& fields) const;

 private:
  [[nodiscard]] std::vector<Plan::Field> open_set(const FileSet& set) const;
  void count(Plan::Field& field, bool detected) const;
  /// As `failure_of`, and remembers a crash.
  std::string attempt(const Plan::Field& field, const std::function<void()>& read) const;

  const parallel::World& world_;
  Notes& notes_;
  bool thorough_;
  const std::set<std::int64_t>& crashers_;
};

/// Opens a field with the objects that were detected in it. Throws InputError.
std::unique_ptr<survey::Field> open_planned(const Plan::Field& field, Notes& notes);

}  // namespace skysharp::commands
