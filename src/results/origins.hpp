#pragma once

#include <map>

#include "results/output_file.hpp"
#include "survey/settings.hpp"

namespace skysharp::results {

/// What an output records of its run's inputs.
class Origins {
 public:
  /// `folder`, unless it is empty, stands for the one that the run was started in.
  explicit Origins(OutputFile& file, Path folder = {});

  [[nodiscard]] survey::FieldSettings field(std::int64_t index) const;
  /// All that the fields name.
  [[nodiscard]] std::vector<Path> files() const;

 private:
  Path output_;
  Path folder_;
  std::map<std::string, std::vector<std::string>> texts_;
};

/// Throws InputError if `target` is a part or an input of one of these outputs.
void protect_origins(const Path& target, const std::vector<Path>& outputs, const Path& folder = {});

}  // namespace skysharp::results
