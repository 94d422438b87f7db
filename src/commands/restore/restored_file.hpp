#pragma once

#include <optional>

#include "commands/restore/restore.hpp"
#include "extended/restore.hpp"
#include "io/fits_writer.hpp"
#include "io/planes.hpp"

namespace skysharp::commands {

/// Where the snapshots of an output go.
Path snapshots_of(const Path& output);

/// A hash of one object's options and of its inputs' content. Throws InputError.
std::string identity_of_restoration(RestoreSettings settings);
/// Whether that object's output, and its snapshots if it is to have any, were made with it.
bool is_restored(const RestoreSettings& settings, const std::string& identity);

/// The output of `restore` and its snapshots. Every rank of the team calls it, and rank 0 writes.
class RestoredFile {
 public:
  /// The settings name this object's inputs and output.
  RestoredFile(const Communicator& team, const io::Planes& frames, RestoreSettings& settings,
               std::string identity)
      : team_(team), frames_(frames), settings_(settings), identity_(std::move(identity)) {}

  void add_snapshot(std::int64_t iteration, const extended::Bands& object);
  void finish(const extended::Findings& findings, const extended::Bands& object);

 private:
  void describe(io::FitsWriter& file, const extended::Findings& findings) const;
  void write(std::optional<io::FitsWriter>& file, const extended::Bands& object) const;

  const Communicator& team_;
  const io::Planes& frames_;
  RestoreSettings& settings_;
  std::string identity_;
  std::optional<io::FitsWriter> snapshots_;
};

}  // namespace skysharp::commands
