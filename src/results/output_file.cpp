#include "results/output_file.hpp"

#include "core/limits.hpp"
#include "io/files.hpp"
#include "results/format.hpp"
#include "results/work_folder.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::results {
namespace {

Path finished(const Path& path) {
  if (!exists(path) && exists(WorkFolder(path).path()))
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

OutputFile::OutputFile(const Path& path, Parts parts) : Hdf5File(finished(path), Mode::read) {
  if (!has("objects") || !has("run")) throw InputError(path, "is not an output of skysharp run");
  if (integer_attribute("/", "format_version") > kOutputFormatVersion)
    throw InputError(path, "needs a newer skysharp");
  objects_ = length("objects/id");
  if (has(kStampsName)) {
    const std::vector sizes = shape(kStampsName);
    if (sizes.size() != 3 || sizes[0] != objects_ || std::max(sizes[1], sizes[2]) > kLargestStamp)
      throw InputError(path, "its stamps have the wrong shape");
    stamp_ = {0, 0, sizes[1], sizes[2]};
  }
  if (parts == Parts::checked && has(kPartsName)) check_parts();
}

std::map<std::string, std::vector<std::string>> OutputFile::field_texts() {
  std::map<std::string, std::vector<std::string>> texts;
  for (const std::string& name : members("fields")) {
    const std::string dataset = "fields/" + name;
    if (type(dataset) != Type::int64 && dataset != kStarSizeName) texts[name] = get_texts(dataset);
  }
  return texts;
}

std::vector<std::string> OutputFile::field_names() {
  std::vector<std::string> names(length("fields/objects"));
  for (const char* kind : {"fields/image", "fields/stamps", "fields/meds"}) {
    const std::vector files = get_texts(kind);
    if (files.size() != names.size()) throw InputError(path(), "its list of fields is damaged");
    for (std::size_t i = 0; i < names.size(); ++i) names[i] += files[i];
  }
  return names;
}

Image OutputFile::stamp(std::int64_t row) {
  Image pixels(stamp_.rows, stamp_.cols);
  read_rows(kStampsName, Type::float32, row, 1, pixels.data());
  return pixels;
}

std::vector<Path> OutputFile::parts() {
  if (!has(kPartsName)) return {};
  std::vector<Path> files;
  for (const std::string& part : get_texts(kPartsName))
    files.push_back(canonical(path()).parent_path() / part);
  return files;
}

void OutputFile::check_parts() {
  const std::vector names = get_texts(kPartsName);
  const std::vector files = parts();
  // Version 0.1.0 kept no checksums, but its fingerprint covers every input.
  const std::vector seals =
      has(kPartSealsName) ? get<std::int64_t>(kPartSealsName) : std::vector<std::int64_t>();
  const bool needs_them = !stamp_.empty() && extent(kStampsName).count == 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!exists(files[i])) {
      if (needs_them)
        throw InputError(path(), "its part " + names[i] + ", which holds stamps, is missing");
      warn(path().string() + ": its part " + names[i] + " is gone, but it holds all its results");
      continue;
    }
    OutputFile part(files[i], Parts::unchecked);
    if (i < seals.size() ? part.seal() != seals[i]
                         : survey_fingerprint(part).facts != survey_fingerprint(*this).facts)
      throw InputError(path(), "its part " + names[i] + " has been redone; merge the parts again");
  }
}

void OutputFile::require_stamps() const {
  if (stamp_.empty()) throw InputError(path(), "has no stamps: it was made with --no-save-stamps");
}

std::int64_t OutputFile::seal() { return get<std::int64_t>(kSealName, 0, 1)[0]; }

void OutputFile::require_seal() {
  if (seal() != checksum_of_the_rest(*this))
    throw InputError(path(), "its table or its metadata has changed since it was written");
}

void seal(const Path& path) {
  const std::int64_t checksum = [&] {
    // Opening it for writing would mark its superblock.
    io::Hdf5File closed(path, io::Hdf5File::Mode::read);
    return checksum_of_the_rest(closed);
  }();
  io::Hdf5File file(path, io::Hdf5File::Mode::update);
  file.write_rows(kSealName, Type::int64, 0, 1, &checksum);
  file.close();
}

}  // namespace skysharp::results
