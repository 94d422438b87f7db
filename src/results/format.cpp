#include "results/format.hpp"

#include <algorithm>

#include "skysharp/core/error.hpp"
#include "skysharp/core/flags.hpp"

namespace skysharp::results {
namespace {

constexpr std::array kRunTexts{std::pair("run/configuration", &Provenance::configuration),
                               std::pair(kFingerprintName, &Provenance::fingerprint),
                               std::pair("run/model_checksum", &Provenance::model_checksum),
                               std::pair("run/precision", &Provenance::precision),
                               std::pair("run/instruction_set", &Provenance::instruction_set)};
constexpr std::array kRunNumbers{
    std::pair("ranks", &Provenance::ranks), std::pair("threads", &Provenance::threads),
    std::pair("part", &Provenance::part), std::pair("parts", &Provenance::parts)};

}  // namespace

void create_column(io::Hdf5File& file, const Column& column, std::int64_t rows) {
  const std::string name = "objects/" + column.name;
  file.create(name, column.type, {rows});
  file.set_attribute(name, "unit", column.unit);
  file.set_attribute(name, "description", column.description);
}

void create_stamps(io::Hdf5File& file, std::int64_t objects, const Box& stamp) {
  file.create(kStampsName, Type::float32, {objects, stamp.rows, stamp.cols});
  file.set_attribute(kStampsName, "unit", "image unit");
}

void create_run(io::Hdf5File& file, const Provenance& provenance) {
  file.set_attribute("/", "format_version", kOutputFormatVersion);
  file.put_text("run/version", SKYSHARP_VERSION);
  for (const auto& [name, member] : kRunTexts) file.put_text(name, provenance.*member);
  for (const auto& [name, member] : kRunNumbers)
    file.set_attribute("run", name, provenance.*member);
  std::vector<std::string> names;
  std::vector<std::string> meanings;
  for (const FlagMeaning& flag : kFlagMeanings) {
    names.emplace_back(flag.name);
    meanings.emplace_back(flag.meaning);
  }
  file.put_texts("run/flag_names", names);
  file.put_texts("run/flag_meanings", meanings);
  file.put_texts("run/stages", {kStageNames.begin(), kStageNames.end()});
  file.create("run/seconds", Type::float64, {provenance.ranks, kStageNames.size()});
  file.create(kWallSecondsName, Type::float64, {1});
  file.create(kSealName, Type::int64, {1});
}

Provenance read_provenance(io::Hdf5File& file) {
  Provenance provenance;
  for (const auto& [name, member] : kRunTexts) provenance.*member = file.get_text(name);
  for (const auto& [name, member] : kRunNumbers)
    provenance.*member = file.integer_attribute("run", name);
  return provenance;
}

Fingerprint survey_fingerprint(io::Hdf5File& part) {
  Fingerprint fingerprint = Fingerprint::parse(part.get_text(kFingerprintName));
  for (const char* own : {"part", "number of objects"}) fingerprint.facts.erase(own);
  return fingerprint;
}

std::string name_of_part_stamps(const io::Hdf5File& part) {
  for (const std::string& name : part.members("run")) {
    if (name.starts_with(kPartStampsPrefix)) return "run/" + name;
  }
  return kStampsName;
}

void write_timings(io::Hdf5File& file, std::span<const Timings> by_rank, double wall_seconds) {
  file.write_rows("run/seconds", Type::float64, 0, std::ssize(by_rank), by_rank.data());
  file.write_rows(kWallSecondsName, Type::float64, 0, 1, &wall_seconds);
}

std::vector<Timings> read_timings(io::Hdf5File& file) {
  const std::vector shape = file.shape("run/seconds");
  if (shape.size() != 2 || shape[0] < 1 || shape[1] != std::ssize(kStageNames))
    throw InputError(file.path(), "its timings have the wrong shape");
  std::vector<Timings> by_rank(shape[0]);
  file.read_rows("run/seconds", Type::float64, 0, shape[0], by_rank.data());
  return by_rank;
}

}  // namespace skysharp::results
