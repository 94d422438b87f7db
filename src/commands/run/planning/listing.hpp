// Which fields a run has.

#pragma once

#include <vector>

#include "commands/run/run.hpp"

namespace skysharp::commands {

/// One entry of a survey: the files of a field, or of all the CCDs of an exposure.
struct FileSet {
  survey::FieldSettings settings;
  /// Of its CCDs, this part has the share from begin / whole to end / whole.
  std::int64_t begin = 0;
  std::int64_t end = 1;
  std::int64_t whole = 1;
  bool vanished = false;   ///< a pattern matched it once, and does not now
  std::string identity{};  ///< see `identify`
  std::string error{};     ///< why it has none

  [[nodiscard]] bool has_many_ccds() const;
  /// This part's fields. Throws InputError.
  [[nodiscard]] std::vector<survey::FieldSettings> fields() const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(settings, begin, end, whole, vanished, identity, error);
  }
};

/// What a part knows of the whole survey.
struct Outline {
  /// The files that patterns matched. A later job still expects them, so that one that vanishes is
  /// a gap and moves no field to another part.
  std::vector<std::string> matches;
  /// For each part, a hash of its files' names and settings.
  std::vector<std::int64_t> parts;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(matches, parts);
  }
};

struct Listing {
  std::vector<FileSet> sets{};  ///< of this part
  Outline outline{};
  std::vector<Path> inputs;  ///< of all parts; only rank 0 has these

  template <class Archive>
  void serialize(Archive& archive) {
    archive(sets, outline);
  }
};

/// From [[field]] tables and a field table, with file patterns expanded. It opens none of the
/// fields' files. Throws InputError.
Listing list_survey(const RunSettings& settings, const std::vector<std::string>& earlier_matches);

/// The same from any working folder.
Path address_of(const Path& path);

}  // namespace skysharp::commands
