#include "commands/run/planning/identity.hpp"

#include "core/failure.hpp"
#include "core/stop.hpp"
#include "io/checksum.hpp"
#include "io/location.hpp"
#include "parallel/packing.hpp"
#include "parallel/work_queue.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

constexpr const char* kSettingsFact = "settings";

InputError changed(const Path& file) { return {file, "has changed during the run"}; }

/// Calls visit(option's name, path) for each that is given.
template <class Visitor>
void for_each_path(survey::FieldSettings& field, Visitor visit) {
  for (const Option& option : field.options()) {
    if (option.path() != nullptr && !option.path()->empty()) visit(option.name, *option.path());
  }
}

std::string content_of(const Path& file, std::uint64_t signature, Notes& notes) {
  return notes.recall(checksum(address_of(file).string(), signature), [&] {
    std::string content = io::identify(file);
    if (io::signature(file) != signature) throw changed(file);
    return content;
  });
}

std::string identity_of(FileSet set, Notes& notes) {
  Fingerprint identity;
  for_each_path(set.settings, [&](const std::string& name, Path& path) {
    io::Location location = io::Location::parse(path);
    const Path file = std::exchange(location.file, "file");
    identity.facts[name] = content_of(file, io::signature(file), notes);
    path = location.text();
  });
  identity.facts[kSettingsFact] =
      hexadecimal(checksum(parallel::pack(set.settings, set.begin, set.end, set.whole)));
  return identity.text();
}

}  // namespace

void identify(const parallel::World& world, std::vector<FileSet>& sets, Notes& notes) {
  std::map<std::int64_t, std::pair<std::string, std::string>> found;
  parallel::share_out(world, std::array{parallel::Run{0, std::ssize(sets)}}, [&](std::int64_t i) {
    stop_if_overdue();
    std::pair<std::string, std::string>& result = found[i];
    result.second =
        failure_of(sets[i].settings.pixels(), [&] { result.first = identity_of(sets[i], notes); });
  });
  parallel::unite(world, found);
  notes.exchange(world);
  for (auto& [i, result] : found) std::tie(sets[i].identity, sets[i].error) = std::move(result);
}

std::string change_in(FileSet set, const std::string& earlier_identity) {
  Fingerprint now = Fingerprint::parse(set.identity);
  Fingerprint earlier = Fingerprint::parse(earlier_identity);
  std::string files;
  for_each_path(set.settings, [&](const std::string& name, const Path& path) {
    if (now.facts[name] != earlier.facts[name])
      files += (files.empty() ? "" : ", ") + path.string();
  });
  return files.empty() ? "the settings of " + set.settings.pixels().string() : files;
}

InputWatch::InputWatch(survey::FieldSettings field, const std::string& identity, Notes& notes)
    : notes_(notes) {
  Fingerprint contents = Fingerprint::parse(identity);
  for_each_path(field, [&](const std::string& name, const Path& path) {
    files_.push_back({io::Location::parse(path).file, contents.facts[name]});
  });
}

const InputWatch::File* InputWatch::touched() const {
  const auto found = std::ranges::find_if(
      files_, [](const File& file) { return io::signature(file.path) != file.signature; });
  return found == files_.end() ? nullptr : &*found;
}

void InputWatch::watch(const std::function<void(bool afresh)>& read) {
  for (const bool last_try : {false, true}) {
    const bool afresh = !holds_;
    for (File& file : afresh ? std::span(files_) : std::span<File>()) {
      file.signature = io::signature(file.path);
      if (content_of(file.path, file.signature, notes_) != file.content) throw changed(file.path);
    }
    holds_ = true;
    try {
      read(afresh);
    } catch (const InputError&) {
      if (touched() == nullptr) throw;
    }
    const File* const file = touched();
    if (file == nullptr) return;
    holds_ = false;
    if (last_try) throw changed(file->path);
  }
}

}  // namespace skysharp::commands
