#include "skysharp/pipeline/merge.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "identity.hpp"
#include "layout.hpp"
#include "origins.hpp"
#include "psf_check.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/io/files.hpp"
#include "skysharp/pipeline/output_file.hpp"

namespace skysharp::pipeline {
namespace {

using io::Hdf5File;

/// Parts are opened one at a time, since there may be more than a process can keep open.
struct Part {
  Path path;
  std::int64_t objects = 0;
  std::int64_t first_row = 0;
  std::int64_t first_field = 0;
};

struct Survey {
  std::vector<Part> parts;
  std::int64_t objects = 0;
  Box stamp;
  std::map<std::string, io::Type> columns;
};

/// Throws unless the files are all the parts of one survey, each once. Returns them in order.
std::vector<Path> in_order(const std::vector<Path>& paths) {
  const Fingerprint common = survey_fingerprint(OutputFile(paths[0]).get_text(kFingerprintName));
  const std::int64_t count = OutputFile(paths[0]).integer_attribute("run", "parts");
  std::map<std::int64_t, Path> found;
  for (const Path& path : paths) {
    OutputFile part(path);
    part.require_seal();
    if (part.has(kPartsName)) throw InputError(path, "is merged already; give its parts");
    const std::string changed =
        common.differences(survey_fingerprint(part.get_text(kFingerprintName)));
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
  return ordered;
}

Survey survey_of(const std::vector<Path>& paths) {
  Survey survey;
  std::int64_t fields = 0;
  for (const Path& path : in_order(paths)) {
    OutputFile part(path);
    survey.parts.push_back({path, part.objects(), survey.objects, fields});
    fields += part.length("fields/objects");
    for (const std::string& name : part.members("objects")) {
      // A copied column may be whole numbers in some parts alone.
      const io::Type type = part.type("objects/" + name);
      if (survey.columns.emplace(name, type).first->second != type)
        survey.columns[name] = io::Type::float64;
    }
    if (survey.objects == 0) survey.stamp = part.stamp_size();
    if (part.objects() > 0 && part.stamp_size() != survey.stamp)
      throw InputError(path, "its stamps are not the size of those in the parts before it");
    survey.objects += part.objects();
  }
  return survey;
}

void merge_table(const Survey& survey, Hdf5File& merged) {
  OutputFile first(survey.parts[0].path);
  for (const auto& [name, type] : survey.columns) {
    create_column(merged, name, type, survey.objects,
                  first.text_attribute("objects/" + name, "unit"),
                  first.text_attribute("objects/" + name, "description"));
  }
  std::vector<double> batch(OutputFile::kBatch);
  for (const Part& part : survey.parts) {
    OutputFile file(part.path);
    file.for_each_batch([&](std::int64_t row, std::int64_t count) {
      for (const auto& [name, type] : survey.columns) {
        file.read_rows("objects/" + name, type, row, count, batch.data());
        merged.write_rows("objects/" + name, type, part.first_row + row, count, batch.data());
      }
      std::vector fields = file.column<std::int64_t>("field", row, count);
      for (std::int64_t& field : fields) field += part.first_field;
      merged.write_rows("objects/field", io::Type::int64, part.first_row + row, count,
                        fields.data());
    });
  }
}

void merge_fields(const Survey& survey, Hdf5File& merged) {
  std::map<std::string, std::vector<std::string>> texts;
  std::map<std::string, std::vector<std::int64_t>> numbers;
  std::vector<double> star_sizes;
  for (const Part& part : survey.parts) {
    OutputFile file(part.path);
    for (const std::int64_t row : file.get<std::int64_t>("fields/first_row"))
      numbers["first_row"].push_back(part.first_row + row);
    for (const std::string name : {"objects", "stars"})
      std::ranges::copy(file.get<std::int64_t>("fields/" + name),
                        std::back_inserter(numbers[name]));
    std::ranges::copy(file.get<double>(kStarSizeName), std::back_inserter(star_sizes));
    for (auto& [name, values] : file.field_texts())
      std::ranges::move(values, std::back_inserter(texts[name]));
  }
  for (const auto& [name, values] : texts) merged.put_texts("fields/" + name, values);
  for (const auto& [name, values] : numbers) merged.put("fields/" + name, values);
  merged.put(kStarSizeName, star_sizes);
}

/// The ranks of all parts count as ranks of one job, which took as long as its slowest part.
void merge_run(const Survey& survey, Hdf5File& merged) {
  std::vector<Timings> timings;
  double wall_seconds = 0;
  for (const Part& part : survey.parts) {
    OutputFile file(part.path);
    std::ranges::copy(read_timings(file), std::back_inserter(timings));
    wall_seconds = std::max(wall_seconds, file.get<double>(kWallSecondsName).at(0));
  }
  OutputFile first(survey.parts[0].path);
  Provenance provenance = read_provenance(first);
  provenance.fingerprint = survey_fingerprint(provenance.fingerprint).text();
  provenance.ranks = std::ssize(timings);
  provenance.part = 0;
  create_run(merged, provenance);
  write_timings(merged, timings, wall_seconds);
}

void link_stamps(const Survey& survey, const Path& output, Hdf5File& merged) {
  std::vector<std::string> names;
  std::vector<Hdf5File::Source> sources;
  for (const Part& part : survey.parts) {
    names.push_back(relative(part.path, absolute(output).parent_path()));
    if (part.objects > 0) sources.push_back({names.back(), part.objects});
  }
  merged.put_texts(kPartsName, names);
  if (survey.stamp.empty()) return;
  merged.create_virtual(kStampsName, {survey.objects, survey.stamp.rows, survey.stamp.cols},
                        sources);
  merged.set_attribute(kStampsName, "unit", "image unit");
}

}  // namespace

Options MergeSettings::options() {
  return {inputs_option(inputs, "The outputs of all the parts of a survey, in any order"),
          {"output", &output, "The HDF5 file to write; it needs the parts for their stamps"},
          overwrite_option(overwrite)};
}

Outcome merge(const parallel::World& world, const MergeSettings& settings) {
  world.on_root([&] {
    io::require_output(settings.output, settings.overwrite, settings.inputs);
    protect_origins(settings.output, settings.inputs);
    const Survey survey = survey_of(settings.inputs);
    io::write_whole(settings.output, [&](const Path& temporary) {
      Hdf5File merged(temporary, Hdf5File::Mode::create);
      merge_run(survey, merged);
      merge_fields(survey, merged);
      merge_table(survey, merged);
      link_stamps(survey, settings.output, merged);
      merged.close();
      seal(temporary);
    });
    fmt::print("Merged {} objects from {} parts into {}\n", survey.objects, survey.parts.size(),
               settings.output.string());
  });
  return Outcome::complete;
}

}  // namespace skysharp::pipeline
