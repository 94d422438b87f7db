#pragma once

#include <optional>
#include <span>

#include "commands/run/output/staging.hpp"
#include "results/output_file.hpp"

namespace skysharp::commands {

/// Takes finished results from an earlier output of the same run.
class Copier {
 public:
  /// The plan and the staging must outlive it. The file is not opened until it is needed.
  Copier(Path earlier, const Plan& plan, const Staging& staging)
      : path_(std::move(earlier)), plan_(plan), staging_(staging) {}

  /// Of ascending rows within a field. Throws InputError if the file is gone, damaged or another.
  UnitResults copy(std::int32_t field, std::span<const std::int64_t> rows);

 private:
  void hold(std::int64_t first, std::int64_t end);

  Path path_;
  const Plan& plan_;
  const Staging& staging_;
  std::optional<results::OutputFile> file_;
  Table held_;  ///< some of its rows, since reading a few from each column is slow
  std::int64_t first_held_ = 0;
};

}  // namespace skysharp::commands
