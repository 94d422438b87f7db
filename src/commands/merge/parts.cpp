#include "commands/merge/parts.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "io/location.hpp"
#include "results/format.hpp"
#include "results/origins.hpp"
#include "results/work_folder.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

using results::OutputFile;

/// A part does not depend on the others' files, but it does record their names. The parts are those
/// of one survey if one of them, such as the last to be redone, has listed all as they are.
const Path& part_that_lists_all(const std::vector<Path>& parts) {
  const auto listings_of = [](const Path& path) {
    return OutputFile(path).get<std::int64_t>(results::kListingName);
  };
  std::vector<std::int64_t> own;
  own.reserve(parts.size());
  for (const Path& path : parts) own.push_back(listings_of(path).at(own.size()));
  const auto found = std::ranges::find(parts, own, listings_of);
  if (found != parts.end()) return *found;
  const std::vector first = listings_of(parts[0]);
  throw InputError(parts[std::ranges::mismatch(first, own).in1 - first.begin()],
                   "was made from another list of fields than " + parts[0].string() +
                       "; run the one that is out of date again, with --overwrite");
}

/// A file that was absent when its own part was listed is in no part, but others may have seen it.
void require_all_matches(const std::vector<Path>& parts, const Path& listing, bool gaps_accepted) {
  const std::vector matches = OutputFile(listing).get_texts(results::kMatchesName);
  std::set<std::string> known(matches.begin(), matches.end());
  for (const Path& part : parts) {
    const std::vector seen = OutputFile(part).get_texts(results::kMatchesName);
    if (seen == matches) continue;
    for (const std::string& file : seen) {
      if (!known.insert(file).second) continue;
      const std::string finding = fmt::format(
          "{}: is in no part, although it was in the survey when {} was made", file, part.string());
      if (!gaps_accepted)
        throw InputError(finding + "; run the parts again, or give --accept-gaps");
      warn(finding);
    }
  }
}

void require_same_inputs(const std::vector<Path>& parts) {
  std::map<Path, std::pair<std::string, const Path*>> versions;
  for (const Path& path : parts) {
    OutputFile part(path);
    const results::Origins origins(part);
    const std::vector errors = part.get_texts(results::kErrorName);
    const std::vector identities = part.get_texts(results::kIdentityName);
    for (std::int64_t i = 0; i < std::ssize(errors); ++i) {
      if (!errors[i].empty()) continue;
      survey::FieldSettings field = origins.field(i);
      const Fingerprint identity = Fingerprint::parse(identities[i]);
      for (const Option& option : field.options()) {
        const auto content = identity.facts.find(option.name);
        if (option.path() == nullptr || content == identity.facts.end()) continue;
        const Path file = io::Location::parse(*option.path()).file.lexically_normal();
        const auto& [version, other] =
            versions.try_emplace(file, content->second, &path).first->second;
        if (version == content->second) continue;
        throw InputError(path, fmt::format("was made from another version of {} than {}; run the "
                                           "one that is out of date again, with --overwrite",
                                           file.string(), other->string()));
      }
    }
  }
}

}  // namespace

std::vector<Path> parts_in_order(const std::vector<Path>& paths, bool gaps_accepted) {
  OutputFile first(paths[0], OutputFile::Parts::unchecked);
  const Fingerprint common = results::survey_fingerprint(first);
  const std::int64_t count = first.integer_attribute("run", "parts");
  std::map<std::int64_t, Path> found;
  for (const Path& path : paths) {
    OutputFile part(path, OutputFile::Parts::unchecked);
    if (const results::WorkFolder folder(path); folder.has_pass() || exists(folder.latest()))
      throw InputError(path,
                       "is being redone; finish that run, or remove " + folder.path().string());
    part.require_seal();
    if (part.has(results::kPartsName)) throw InputError(path, "is merged already; give its parts");
    const std::string changed = common.differences(results::survey_fingerprint(part));
    if (!changed.empty())
      throw InputError(path, "has a different " + changed + " from " + paths[0].string());
    const auto [other, added] = found.emplace(part.integer_attribute("run", "part"), path);
    if (!added) throw InputError(path, "is the same part as " + other->second.string());
  }
  std::vector<Path> ordered;
  for (std::int64_t number = 1; number <= count; ++number) {
    if (!found.contains(number))
      throw InputError(paths[0],
                       fmt::format("is one of {} parts, and part {} is missing", count, number));
    ordered.push_back(found[number]);
  }
  // Version 0.1.0's fingerprints cover all the inputs.
  if (count == 1 || !first.has(results::kListingName)) return ordered;
  require_all_matches(ordered, part_that_lists_all(ordered), gaps_accepted);
  require_same_inputs(ordered);
  return ordered;
}

}  // namespace skysharp::commands
