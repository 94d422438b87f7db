#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/options.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

/// What planning has found, kept so that neither another rank nor a later job has to find it again.
/// A note's key covers all that it depends on, so it is never out of date, and one that is lost or
/// damaged is only worked out again. Each rank of each job appends to a file of its own.
class Notes {
 public:
  /// Keeps them in this rank's memory alone.
  Notes() = default;
  /// Finds the notes of earlier jobs. All ranks call it.
  Notes(const parallel::World& world, Path folder);

  [[nodiscard]] bool shared() const { return !folder_.empty(); }
  /// Calls `find` unless there is a note of its result.
  std::string recall(std::uint64_t key, const std::function<std::string()>& find);
  /// Tells each rank of the others' new notes. All ranks call it.
  void exchange(const parallel::World& world);

 private:
  struct Place {
    std::uint64_t key;
    std::uint64_t size;
    std::uint64_t checksum;
    std::uint64_t file;
    std::uint64_t offset;  ///< of the note, which follows its Place
  };

  [[nodiscard]] Path path_of(std::uint64_t file) const;
  void scan(const Path& file);

  Path folder_;
  std::uint64_t own_file_ = 0;
  std::uint64_t own_bytes_ = 0;
  std::unordered_map<std::uint64_t, Place> places_;
  std::vector<Place> news_;
  std::unordered_map<std::uint64_t, std::string> in_memory_;
};

}  // namespace skysharp::commands
