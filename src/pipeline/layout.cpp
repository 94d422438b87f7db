#include "layout.hpp"

#include <algorithm>
#include <cstring>

#include "psf_check.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/io/table.hpp"

namespace skysharp::pipeline {
namespace {

constexpr std::array kRunTexts{std::pair("run/configuration", &Provenance::configuration),
                               std::pair(kFingerprintName, &Provenance::fingerprint),
                               std::pair("run/model_checksum", &Provenance::model_checksum),
                               std::pair("run/precision", &Provenance::precision),
                               std::pair("run/instruction_set", &Provenance::instruction_set)};
constexpr std::array kRunNumbers{
    std::pair("ranks", &Provenance::ranks), std::pair("threads", &Provenance::threads),
    std::pair("part", &Provenance::part), std::pair("parts", &Provenance::parts)};

void create_fields(io::Hdf5File& file, const Plan& plan) {
  std::map<std::string, std::vector<std::string>> texts;
  std::vector<std::int64_t> first_rows;
  std::vector<std::int64_t> counts;
  for (Plan::Field field : plan.fields) {
    Options options = field.settings.options();
    for (const Option& option : options) {
      if (const Path* path = option.path()) texts[option.name].push_back(*path);
    }
    std::erase_if(options, [](const Option& option) { return option.path() != nullptr; });
    texts["settings"].push_back(to_toml(options));
    texts["folder"].push_back(std::filesystem::current_path());
    texts["error"].push_back(field.error);
    first_rows.push_back(field.first_row);
    counts.push_back(field.objects);
  }
  for (const auto& [name, values] : texts) file.put_texts("fields/" + name, values);
  file.put("fields/first_row", first_rows);
  file.put("fields/objects", counts);
  file.create(kStarsName, io::Type::int64, {std::ssize(counts)});
  file.create(kStarSizeName, io::Type::float64, {std::ssize(counts)});
}

template <class Value>
std::vector<Value> gathered(const std::vector<Value>& column, std::span<const Row> rows) {
  std::vector<Value> values;
  for (const Row& row : rows) values.push_back(column.at(row.input_row));
  return values;
}

/// For rows of one field.
void copy_columns(io::Hdf5File& file, const Plan& plan, std::span<const Row> rows) {
  const Plan::Field& field = plan.fields[rows.front().field];
  const auto table =
      field.error.empty() ? io::open_table(io::Location::parse(field.settings.catalog)) : nullptr;
  for (const Plan::CopiedColumn& column : plan.copied_columns) {
    const auto write = [&]<class Value>(const std::vector<Value>& values) {
      file.write_rows("objects/" + column.name, io::type_of<Value>(), rows.front().index,
                      std::ssize(rows), values.data());
    };
    if (column.whole) {
      write(table ? gathered(table->integers(table->require({column.name})).value(), rows)
                  : std::vector<std::int64_t>(rows.size()));
    } else {
      write(table ? gathered(table->numbers(table->require({column.name})), rows)
                  : std::vector<double>(rows.size(), kMissing));
    }
  }
}

}  // namespace

void create_column(io::Hdf5File& file, const std::string& name, io::Type type, std::int64_t rows,
                   const std::string& unit, const std::string& description) {
  file.create("objects/" + name, type, {rows});
  file.set_attribute("objects/" + name, "unit", unit);
  file.set_attribute("objects/" + name, "description", description);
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
  create_timings(file, provenance.ranks);
  file.create(kSealName, io::Type::int64, {1});
}

Provenance read_provenance(io::Hdf5File& file) {
  Provenance provenance;
  for (const auto& [name, member] : kRunTexts) provenance.*member = file.get_text(name);
  for (const auto& [name, member] : kRunNumbers)
    provenance.*member = file.integer_attribute("run", name);
  return provenance;
}

void create_layout(io::Hdf5File& file, const Plan& plan, const Box& stamp,
                   const Provenance& provenance) {
  create_run(file, provenance);
  create_fields(file, plan);
  for (const Column& column : columns(plan.shear)) {
    create_column(file, column.name, column.type, plan.objects, column.unit, column.description);
  }
  for (const Plan::CopiedColumn& column : plan.copied_columns) {
    create_column(file, column.name, column.whole ? io::Type::int64 : io::Type::float64,
                  plan.objects, "as in the catalogue", "Copied from the catalogue");
  }
  if (stamp.empty()) return;
  file.create(kStampsName, io::Type::float32, {plan.objects, stamp.rows, stamp.cols});
  file.set_attribute(kStampsName, "unit", "image unit");
}

void write_table(io::Hdf5File& file, const Plan& plan, std::span<const Row> rows) {
  for (const Column& column : columns(plan.shear)) {
    const std::size_t size = io::size_of(column.type);
    std::vector<std::byte> values(rows.size() * size);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::memcpy(&values[i * size], std::as_bytes(rows.subspan(i, 1)).data() + column.offset,
                  size);
    }
    file.write_rows(std::string("objects/") + column.name, column.type, rows.front().index,
                    std::ssize(rows), values.data());
  }
  while (!rows.empty() && !plan.copied_columns.empty()) {
    const std::size_t count =
        std::ranges::upper_bound(rows, rows.front().field, {}, &Row::field) - rows.begin();
    copy_columns(file, plan, rows.first(count));
    rows = rows.subspan(count);
  }
}

void create_timings(io::Hdf5File& file, std::int64_t ranks) {
  file.create("run/seconds", io::Type::float64, {ranks, kStageNames.size()});
  file.create(kWallSecondsName, io::Type::float64, {1});
}

void write_timings(io::Hdf5File& file, std::span<const Timings> by_rank, double wall_seconds) {
  file.write_rows("run/seconds", io::Type::float64, 0, std::ssize(by_rank), by_rank.data());
  file.write_rows(kWallSecondsName, io::Type::float64, 0, 1, &wall_seconds);
}

std::vector<Timings> read_timings(io::Hdf5File& file) {
  const std::vector shape = file.shape("run/seconds");
  if (shape.size() != 2 || shape[0] < 1 || shape[1] != std::ssize(kStageNames))
    throw InputError(file.path(), "its timings have the wrong shape");
  std::vector<Timings> by_rank(shape[0]);
  file.read_rows("run/seconds", io::Type::float64, 0, shape[0], by_rank.data());
  return by_rank;
}

}  // namespace skysharp::pipeline
