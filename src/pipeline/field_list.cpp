#include "field_list.hpp"

#include <deque>

#include <fmt/format.h>
#include <glob.h>

#include "skysharp/core/error.hpp"
#include "skysharp/io/files.hpp"
#include "skysharp/io/fits.hpp"
#include "skysharp/io/table.hpp"

namespace skysharp::pipeline {
namespace {

using survey::FieldSettings;
using Fields = std::vector<FieldSettings>;
using Kind = io::FitsHdu::Kind;

/// Each column is named as an option, and each row is a field. An empty cell keeps the default.
void read_field_table(const Path& file, const FieldSettings& common,
                      std::deque<FieldSettings>& fields) {
  const std::unique_ptr<io::Table> table =
      io::parse_text_table(io::read_all(file), file, /*of_numbers=*/false);
  const std::size_t first = fields.size();
  fields.resize(first + table->rows(), common);
  for (const std::string& name : table->names()) {
    for (std::size_t row = first; const std::string& cell : table->texts(table->require({name}))) {
      const Options options = fields[row++].options();
      if (!cell.empty()) set_from_text(options, name, cell, file);
    }
  }
}

/// What `*` matches in the image's file name also stands for it in the other files' names.
Fields expand_pattern(const FieldSettings& field) {
  const std::string pattern = io::Location::parse(field.pixels()).file;
  const std::size_t star = pattern.find('*');
  if (star == std::string::npos || exists(Path(pattern))) return {field};
  if (pattern.find('*', star + 1) != std::string::npos)
    throw InputError(pattern, "a pattern may have only one *");

  std::string escaped;
  for (const char c : pattern)
    escaped += c == '*' || c == '/' ? std::string{c} : std::string{'\\', c};
  glob_t matches{};
  glob(escaped.c_str(), 0, nullptr, &matches);
  const std::vector<std::string> names(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  if (names.empty()) throw InputError(pattern, "matches no file");

  Fields fields(names.size(), field);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string part = names[i].substr(star, names[i].size() + 1 - pattern.size());
    for (Path* path : fields[i].paths()) {
      io::Location location = io::Location::parse(*path);
      std::string name = location.file;
      if (const std::size_t at = name.find('*'); at != std::string::npos)
        location.file = name.replace(at, 1, part);
      *path = location.text();
    }
  }
  return fields;
}

/// The parts of a file that go with the CCDs: one for each, or one for all.
std::vector<io::Location> parts_of(const Path& path, bool tables_first) {
  const io::Location location = io::Location::parse(path);
  if (!io::is_fits(location.file)) return {location};
  const std::vector parts = io::FitsHdu::list(location, tables_first ? Kind::table : Kind::image);
  return parts.empty() ? io::FitsHdu::list(location, tables_first ? Kind::image : Kind::table)
                       : parts;
}

/// The n-th image that `image.fits[*]` names goes with the n-th part of each other file.
Fields expand_extensions(const FieldSettings& field) {
  if (io::Location::parse(field.image).extension.find('*') == std::string::npos) return {field};
  const std::size_t count = parts_of(field.image, false).size();
  if (count == 0) throw InputError(field.image, "names no image");
  Fields ccds(count, field);
  for (Path FieldSettings::*member :
       {&FieldSettings::image, &FieldSettings::weight, &FieldSettings::mask,
        &FieldSettings::segmentation, &FieldSettings::background, &FieldSettings::catalog,
        &FieldSettings::psf}) {
    if ((field.*member).empty()) continue;
    const bool catalog = member == &FieldSettings::catalog;
    const bool psf = member == &FieldSettings::psf;
    const std::vector parts = parts_of(field.*member, catalog || psf);
    if (parts.size() == 1 && (psf || (catalog && field.clip_catalog))) continue;
    if (parts.size() != count) {
      throw InputError(
          field.*member,
          fmt::format("has {} parts for the {} images of {}{}", parts.size(), count,
                      field.image.string(),
                      catalog ? "; one catalogue of RA and Dec needs --clip-catalog" : ""));
    }
    for (std::size_t i = 0; i < count; ++i) ccds[i].*member = parts[i].text();
  }
  return ccds;
}

}  // namespace

Fields list_fields(const RunSettings& settings) {
  std::deque<FieldSettings> listed;
  if (!settings.survey.empty()) {
    load_toml_tables(settings.survey, "field",
                     [&] { return listed.emplace_back(settings.field).options(); });
  }
  if (!settings.field_table.empty()) read_field_table(settings.field_table, settings.field, listed);
  if (listed.empty()) listed.push_back(settings.field);

  Fields files;
  for (FieldSettings& field : listed) {
    validate(field.options());
    std::ranges::move(expand_pattern(field), std::back_inserter(files));
  }
  Fields fields;
  for (const FieldSettings& field : files) {
    try {
      std::ranges::move(expand_extensions(field), std::back_inserter(fields));
    } catch (const InputError& error) {
      if (files.size() == 1) throw;
      fields.emplace_back(field).fault = error.what();
    }
  }
  return fields;
}

}  // namespace skysharp::pipeline
