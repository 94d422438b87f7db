#pragma once

#include "core/options.hpp"

namespace skysharp::results {

/// OUTPUT.partial, which holds the work towards an output until that has its name.
class WorkFolder {
 public:
  /// How the names of the files with what planning found begin.
  static constexpr const char* kNotesPrefix = "notes-";

  WorkFolder() = default;
  explicit WorkFolder(const Path& output);

  [[nodiscard]] const Path& path() const { return path_; }
  // These three are a Pass's.
  [[nodiscard]] Path results() const { return path_ / "results.h5"; }
  [[nodiscard]] Path rows() const { return path_ / "rows.h5"; }
  [[nodiscard]] Path journal() const { return path_ / "journal.h5"; }
  /// What the last pass made: a whole output, which may have gaps.
  [[nodiscard]] Path latest() const { return path_ / "latest.h5"; }
  [[nodiscard]] Path crashes() const { return path_ / "crashes"; }

  [[nodiscard]] bool has_pass() const { return exists(journal()) && exists(results()); }
  /// False if it was there already.
  [[nodiscard]] bool make() const;
  /// Removes only what is ours, in case the folder was the user's.
  void remove() const;

 private:
  Path path_;
};

}  // namespace skysharp::results
