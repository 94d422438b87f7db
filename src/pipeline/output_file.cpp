#include "skysharp/pipeline/output_file.hpp"

#include "layout.hpp"
#include "psf_check.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/io/files.hpp"

namespace skysharp::pipeline {
namespace {

const Path& finished(const Path& path) {
  if (!exists(path) && exists(io::with_suffix(path, ".partial")))
    throw InputError(path, "is not complete; the command that began it resumes it");
  return path;
}

/// Each stamp has a checksum of its own in the table.
std::int64_t checksum_of_the_rest(io::Hdf5File& file) {
  std::vector gaps{file.extent(kSealName)};
  if (file.has(kStampsName)) gaps.push_back(file.extent(kStampsName));
  return static_cast<std::int64_t>(io::file_checksum(file.path(), gaps));
}

}  // namespace

OutputFile::OutputFile(const Path& path) : Hdf5File(finished(path), Mode::read) {
  if (!has("objects") || !has("run")) throw InputError(path, "is not an output of skysharp run");
  if (integer_attribute("/", "format_version") > kOutputFormatVersion)
    throw InputError(path, "needs a newer skysharp");
  objects_ = length("objects/id");
  if (!has(kStampsName)) return;
  const std::vector sizes = shape(kStampsName);
  if (sizes.size() != 3 || sizes[0] != objects_ || std::max(sizes[1], sizes[2]) > kLargestStamp)
    throw InputError(path, "its stamps have the wrong shape");
  stamp_ = {0, 0, sizes[1], sizes[2]};
}

std::map<std::string, std::vector<std::string>> OutputFile::field_texts() {
  std::map<std::string, std::vector<std::string>> texts;
  for (const std::string& name : members("fields")) {
    const std::string dataset = "fields/" + name;
    if (type(dataset) != io::Type::int64 && dataset != kStarSizeName)
      texts[name] = get_texts(dataset);
  }
  return texts;
}

Image OutputFile::stamp(std::int64_t row) {
  Image pixels(stamp_.rows, stamp_.cols);
  read_rows(kStampsName, io::Type::float32, row, 1, pixels.data());
  return pixels;
}

std::vector<Path> OutputFile::parts() {
  if (!has(kPartsName)) return {};
  std::vector<Path> files;
  for (const std::string& part : get_texts(kPartsName))
    files.push_back(canonical(path()).parent_path() / part);
  return files;
}

void OutputFile::require_parts() {
  if (stamp_.empty()) return;
  for (const Path& part : parts()) {
    if (!exists(part))
      throw InputError(
          path(), "its part " + part.lexically_proximate(canonical(path()).parent_path()).string() +
                      ", which holds stamps, is missing");
  }
}

void OutputFile::require_stamps() {
  if (stamp_.empty()) throw InputError(path(), "has no stamps: it was made with --no-save-stamps");
  require_parts();
}

void OutputFile::require_seal() {
  if (get<std::int64_t>(kSealName) != std::vector{checksum_of_the_rest(*this)})
    throw InputError(path(), "its table or its metadata has changed since it was written");
}

void seal(const Path& path) {
  const std::int64_t checksum = [&] {
    OutputFile closed(path);  // Opening it for writing would mark its superblock.
    return checksum_of_the_rest(closed);
  }();
  io::Hdf5File file(path, io::Hdf5File::Mode::update);
  file.write_rows(kSealName, io::Type::int64, 0, 1, &checksum);
  file.close();
}

}  // namespace skysharp::pipeline
