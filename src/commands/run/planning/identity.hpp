// What makes two jobs' inputs the same.

#pragma once

#include <optional>

#include "commands/run/planning/listing.hpp"
#include "commands/run/planning/notes.hpp"

namespace skysharp::commands {

/// Gives each set its identity, or an error. An identity is the text of a Fingerprint: the content
/// of each file under its option's name, and a hash of all else. No path is in it, so inputs may
/// move. All ranks call it.
void identify(const parallel::World& world, std::vector<FileSet>& sets, Notes& notes);

/// Says what differs between a set and an earlier identity, naming the file.
std::string change_in(FileSet set, const std::string& earlier_identity);

/// Sees to it that what is read of a field comes from the files that were identified.
class InputWatch {
 public:
  InputWatch(survey::FieldSettings field, const std::string& identity, Notes& notes);

  /// Calls `read`, and if a file was touched meanwhile but is the same, calls it again. `afresh`
  /// tells it to rely on nothing that it opened before. Throws InputError if a file has changed.
  void watch(const std::function<void(bool afresh)>& read);
  /// False once a file was touched, until `watch` has found it to be the same.
  [[nodiscard]] bool holds() const { return holds_; }

 private:
  struct File {
    Path path;
    std::string content;
    std::uint64_t signature = 0;
  };

  [[nodiscard]] const File* touched() const;

  std::vector<File> files_;
  Notes& notes_;
  bool holds_ = false;
};

}  // namespace skysharp::commands
