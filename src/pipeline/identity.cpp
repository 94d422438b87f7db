#include "identity.hpp"

#include <fmt/format.h>

#include "skysharp/io/files.hpp"
#include "skysharp/io/location.hpp"

namespace skysharp::pipeline {
namespace {

constexpr const char* kCountFact = "number of objects";

std::string identity_of(const Option& option) {
  const Path* path = option.path();
  if (path == nullptr) return to_toml(option);
  if (path->empty()) return "";
  const Path file = io::Location::parse(*path).file;
  std::error_code absent;
  return fmt::format("{} {} {}", path->filename().string(), file_size(file, absent),
                     last_write_time(file, absent).time_since_epoch().count());
}

}  // namespace

Fingerprint make_fingerprint(RunSettings& settings, std::vector<survey::FieldSettings> survey,
                             const Plan& plan, const std::string& model_checksum) {
  Fingerprint fingerprint(settings.options());
  std::map<std::string, std::uint64_t> hashes;
  for (survey::FieldSettings& field : survey) {
    for (const Option& option : field.options()) {
      const std::string text = identity_of(option);
      hashes[option.name] = io::checksum(std::as_bytes(std::span(text)), hashes[option.name]);
    }
  }
  for (const auto& [name, hash] : hashes) fingerprint.facts[name] = fmt::format("{:016x}", hash);
  fingerprint.facts["model"] = model_checksum;
  fingerprint.facts["version of skysharp"] = SKYSHARP_VERSION;
  fingerprint.facts[kCountFact] = fmt::format("{} in {} units", plan.objects, plan.units.size());
  return fingerprint;
}

Fingerprint survey_fingerprint(const std::string& stored) {
  Fingerprint fingerprint = Fingerprint::parse(stored);
  fingerprint.facts.erase(kCountFact);
  fingerprint.facts.erase("part");
  return fingerprint;
}

}  // namespace skysharp::pipeline
