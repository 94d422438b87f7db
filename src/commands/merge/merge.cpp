#include "commands/merge/merge.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "commands/merge/parts.hpp"
#include "io/claim.hpp"
#include "io/files.hpp"
#include "parallel/packing.hpp"
#include "results/format.hpp"
#include "results/origins.hpp"
#include "results/output_file.hpp"
#include "results/tally.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

using io::Hdf5File;

/// HDF5 keeps the sources of a virtual dataset open, and silently gives NaN for those that it
/// cannot. The usual limit is 1,024 files, so the stamps of more parts than this are copied.
constexpr std::size_t kMostLinkedParts = 500;

/// Parts are opened one at a time, since there may be more than a process can keep open.
struct Part {
  Path path;
  std::int64_t objects = 0;
  std::int64_t first_row = 0;
  std::int64_t first_field = 0;
  std::int64_t seal = 0;
  std::string stamps{};  ///< their dataset

  template <class Archive>
  void serialize(Archive& archive) {
    archive(path, objects, first_row);
  }
};

struct Survey {
  std::vector<Part> parts;
  std::int64_t objects = 0;
  Box stamp;
  std::map<std::string, Type> columns;

  [[nodiscard]] bool copies_stamps() const {
    return !stamp.empty() && parts.size() > kMostLinkedParts;
  }
  template <class Archive>
  void serialize(Archive& archive) {
    archive(parts, stamp);
  }
};

Survey survey_of(const MergeSettings& settings) {
  Survey survey;
  std::int64_t fields = 0;
  for (const Path& path : parts_in_order(settings.inputs, settings.accept_gaps)) {
    results::OutputFile part(path);
    survey.parts.push_back({path, part.objects(), survey.objects, fields, part.seal(),
                            results::name_of_part_stamps(part)});
    fields += part.length("fields/objects");
    for (const std::string& name : part.members("objects")) {
      // A copied column may be whole numbers in some parts alone.
      const Type type = part.type("objects/" + name);
      if (survey.columns.emplace(name, type).first->second != type)
        survey.columns[name] = Type::float64;
    }
    if (survey.objects == 0) survey.stamp = part.stamp_size();
    if (part.objects() > 0 && part.stamp_size() != survey.stamp)
      throw InputError(path, "its stamps are not the size of those in the parts before it");
    survey.objects += part.objects();
  }
  return survey;
}

void merge_table(const Survey& survey, Hdf5File& merged) {
  results::OutputFile first(survey.parts[0].path);
  for (const auto& [name, type] : survey.columns) {
    results::create_column(merged,
                           {name, type, first.text_attribute("objects/" + name, "unit"),
                            first.text_attribute("objects/" + name, "description")},
                           survey.objects);
  }
  std::vector<double> batch(results::OutputFile::kBatch);
  for (const Part& part : survey.parts) {
    results::OutputFile file(part.path);
    file.for_each_batch([&](std::int64_t row, std::int64_t count) {
      for (const auto& [name, type] : survey.columns) {
        file.read_rows("objects/" + name, type, row, count, batch.data());
        merged.write_rows("objects/" + name, type, part.first_row + row, count, batch.data());
      }
      std::vector fields = file.column<std::int64_t>("field", row, count);
      for (std::int64_t& field : fields) field += part.first_field;
      merged.write_rows("objects/field", Type::int64, part.first_row + row, count, fields.data());
    });
  }
}

void merge_fields(const Survey& survey, Hdf5File& merged) {
  std::map<std::string, std::vector<std::string>> texts;
  std::map<std::string, std::vector<std::int64_t>> numbers;
  std::vector<double> star_sizes;
  for (const Part& part : survey.parts) {
    results::OutputFile file(part.path);
    for (const std::int64_t row : file.get<std::int64_t>("fields/first_row"))
      numbers["first_row"].push_back(part.first_row + row);
    for (const std::string name : {"objects", "stars"})
      numbers[name].append_range(file.get<std::int64_t>("fields/" + name));
    star_sizes.append_range(file.get<double>(results::kStarSizeName));
    for (auto& [name, values] : file.field_texts()) texts[name].append_range(values);
  }
  for (const auto& [name, values] : texts) merged.put_texts("fields/" + name, values);
  for (const auto& [name, values] : numbers) merged.put("fields/" + name, values);
  merged.put(results::kStarSizeName, star_sizes);
}

/// The ranks of all parts count as ranks of one job, which took as long as its slowest part.
void merge_run(const Survey& survey, Hdf5File& merged) {
  std::vector<Timings> timings;
  double wall_seconds = 0;
  for (const Part& part : survey.parts) {
    results::OutputFile file(part.path);
    timings.append_range(results::read_timings(file));
    wall_seconds = std::max(wall_seconds, file.get<double>(results::kWallSecondsName).at(0));
  }
  results::OutputFile first(survey.parts[0].path);
  results::Provenance provenance = results::read_provenance(first);
  provenance.fingerprint = results::survey_fingerprint(first).text();
  provenance.ranks = std::ssize(timings);
  provenance.part = 0;
  results::create_run(merged, provenance);
  results::write_timings(merged, timings, wall_seconds);
}

void link_parts(const Survey& survey, const Path& output, Hdf5File& merged) {
  std::vector<std::string> names;
  std::vector<std::int64_t> seals;
  std::vector<Hdf5File::Source> sources;
  const Path folder = canonical(io::folder_of(io::link_target(output)));
  for (const Part& part : survey.parts) {
    names.push_back(canonical(part.path).lexically_relative(folder));
    seals.push_back(part.seal);
    if (part.objects > 0) sources.push_back({names.back(), part.stamps, part.objects});
  }
  merged.put_texts(results::kPartsName, names);
  merged.put(results::kPartSealsName, seals);
  if (survey.stamp.empty()) return;
  if (survey.copies_stamps()) return results::create_stamps(merged, survey.objects, survey.stamp);
  merged.create_virtual(results::kStampsName,
                        {survey.objects, survey.stamp.rows, survey.stamp.cols}, sources);
  merged.set_attribute(results::kStampsName, "unit", "image unit");
}

void copy_stamps(const parallel::World& world, const Survey& survey, const Path& path) {
  const Index at_once = std::max<Index>((1 << 20) / survey.stamp.area(), 1);
  std::optional<Hdf5File> merged;
  world.together([&] { merged.emplace(path, Hdf5File::Mode::shared); });
  world.together([&] {
    Image stamps(at_once, survey.stamp.area());
    for (std::size_t i = world.rank(); i < survey.parts.size(); i += world.size()) {
      const Part& part = survey.parts[i];
      results::OutputFile file(part.path);
      for (std::int64_t row = 0; row < part.objects; row += at_once) {
        const std::int64_t count = std::min(at_once, part.objects - row);
        file.read_rows(results::kStampsName, Type::float32, row, count, stamps.data());
        merged->write_rows(results::kStampsName, Type::float32, part.first_row + row, count,
                           stamps.data());
      }
    }
  });
  world.together([&] { merged->flush(); });
  world.together([&] { merged->close(); });
}

/// A merge with gaps does not take the place of a whole one.
void require_no_worse(const Path& merged, const Path& output) {
  if (!results::is_whole_output(output)) return;
  results::OutputFile file(merged);
  const results::Tally tally(file);
  if (!tally.whole()) fmt::print("{} is left as it was\n", output.string());
  results::require_results(file, tally, output, /*gaps_accepted=*/false);
}

void write_merged(const parallel::World& world, const Survey& survey,
                  const MergeSettings& settings) {
  const Path& output = settings.output;
  const Path temporary = io::temporary_for(output);
  try {
    world.on_root([&] {
      Hdf5File merged(temporary, Hdf5File::Mode::create);
      merge_run(survey, merged);
      merge_fields(survey, merged);
      merge_table(survey, merged);
      link_parts(survey, output, merged);
      merged.close();
    });
    if (survey.copies_stamps()) copy_stamps(world, survey, temporary);
    world.on_root([&] {
      results::seal(temporary);
      if (!settings.accept_gaps) require_no_worse(temporary, output);
      io::publish(temporary, output);
    });
  } catch (const SharedError&) {
    if (world.root()) remove(temporary);
    throw;
  }
}

}  // namespace

Options MergeSettings::options() {
  return {inputs_option(inputs, "The outputs of all the parts of a survey, in any order"),
          {"output", &output,
           "The HDF5 file to write; it needs the parts for their stamps, unless they are over 500"},
          accept_gaps_option(accept_gaps),
          overwrite_option(overwrite)};
}

Outcome merge(const parallel::World& world, const MergeSettings& settings) {
  std::optional<io::Claim> claim;
  Survey survey;
  world.on_root([&] {
    claim.emplace(settings.output, settings.overwrite, settings.inputs);
    results::protect_origins(settings.output, settings.inputs);
    survey = survey_of(settings);
  });
  parallel::broadcast(world, survey);
  write_merged(world, survey, settings);
  world.on_root([&] {
    fmt::print("Merged {} objects from {} parts into {}\n", survey.objects, survey.parts.size(),
               settings.output.string());
    // This also finds a part that was redone meanwhile.
    results::OutputFile merged(settings.output);
    results::require_results(merged, results::Tally(merged), settings.output, settings.accept_gaps);
  });
  return Outcome::complete;
}

}  // namespace skysharp::commands
