#include "results/work_folder.hpp"

#include <algorithm>
#include <array>

#include "io/files.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::results {

WorkFolder::WorkFolder(const Path& output) : path_(io::companion(output, ".partial")) {}

bool WorkFolder::make() const {
  std::error_code error;
  const bool made = create_directory(path_, error);
  if (error) throw InputError(path_, "cannot be made: " + error.message());
  return made;
}

void WorkFolder::remove() const {
  const std::array ours{journal(), results(), rows(), latest(), crashes(), path_ / kNotesPrefix};
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    const Path& file = entry.path();
    if (std::ranges::any_of(ours, [&](const Path& start) {
          return file.filename().string().starts_with(start.filename().string());
        }))
      std::filesystem::remove(file);
  }
  std::error_code not_empty;
  std::filesystem::remove(path_, not_empty);
}

}  // namespace skysharp::results
