#include "commands/run/planning/notes.hpp"

#include <fstream>
#include <random>
#include <system_error>
#include <utility>

#include "core/stop.hpp"
#include "io/checksum.hpp"
#include "results/work_folder.hpp"

namespace skysharp::commands {

Notes::Notes(const parallel::World& world, Path folder) : folder_(std::move(folder)) {
  std::random_device entropy;
  own_file_ = std::uniform_int_distribution<std::uint64_t>()(entropy);
  world.together([&] {
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      const Path& file = entry.path();
      const std::string name = file.filename();
      if (name.starts_with(results::WorkFolder::kNotesPrefix) &&
          std::cmp_equal(checksum(name) % world.size(), world.rank()))
        scan(file);
    }
  });
  exchange(world);
}

Path Notes::path_of(std::uint64_t file) const {
  return folder_ / (results::WorkFolder::kNotesPrefix + hexadecimal(file));
}

void Notes::scan(const Path& file) {
  const std::uint64_t length = file_size(file);
  std::ifstream log(file, std::ios::binary);
  Place place{};
  for (std::uint64_t at = sizeof place; log.read(reinterpret_cast<char*>(&place), sizeof place);
       at += place.size + sizeof place) {
    stop_if_overdue();
    if (place.offset != at || place.size > length - at) break;  // A kill cut it short.
    news_.push_back(place);
    log.ignore(static_cast<std::streamsize>(place.size));
  }
}

void Notes::exchange(const parallel::World& world) {
  for (const Place& place : world.join(std::exchange(news_, {}))) places_[place.key] = place;
}

std::string Notes::recall(std::uint64_t key, const std::function<std::string()>& find) {
  if (!shared()) {
    const auto known = in_memory_.find(key);
    return known != in_memory_.end() ? known->second : in_memory_[key] = find();
  }
  if (const auto known = places_.find(key); known != places_.end()) {
    const Place& place = known->second;
    std::string note(place.size, '\0');
    std::ifstream(path_of(place.file), std::ios::binary)
        .seekg(static_cast<std::streamoff>(place.offset))
        .read(note.data(), std::ssize(note));
    if (checksum(note, key) == place.checksum) return note;
  }
  std::string note = find();
  const Place place{key, note.size(), checksum(note, key), own_file_, own_bytes_ + sizeof(Place)};
  // Closing the file is what shows it to other nodes under NFS.
  std::ofstream log(path_of(own_file_), std::ios::binary | std::ios::app);
  log.write(reinterpret_cast<const char*>(&place), sizeof place) << note;
  log.close();
  if (!log) throw std::system_error(errno, std::generic_category(), path_of(own_file_));
  own_bytes_ = place.offset + place.size;
  news_.push_back(places_[key] = place);
  return note;
}

}  // namespace skysharp::commands
