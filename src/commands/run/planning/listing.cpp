#include "commands/run/planning/listing.hpp"

#include <deque>
#include <set>

#include <fmt/format.h>
#include <glob.h>

#include "core/stop.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "io/fits.hpp"
#include "io/table_reader.hpp"
#include "parallel/packing.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

using survey::FieldSettings;
using Fields = std::vector<FieldSettings>;
using Kind = io::FitsHdu::Kind;

/// Each column is named as an option, and each row is a field. An empty cell keeps the default.
void read_field_table(const Path& file, const FieldSettings& common,
                      std::deque<FieldSettings>& fields) {
  const std::unique_ptr<io::TableReader> table =
      io::parse_text_table(io::read_all(file), file, /*of_numbers=*/false);
  const std::size_t first = fields.size();
  fields.resize(first + table->rows(), common);
  for (const std::string& name : table->names()) {
    for (std::size_t row = first; const std::string& cell : table->texts(table->require({name}))) {
      stop_if_overdue();
      const Options options = fields[row++].options();
      if (!cell.empty()) set_from_text(options, name, cell, file);
    }
  }
}

/// The files that match a pattern now, and those that once did.
std::set<std::string> matches_of(const std::string& pattern, const std::set<std::string>& earlier) {
  std::string escaped;
  for (const char c : pattern)
    escaped += c == '*' || c == '/' ? std::string{c} : std::string{'\\', c};
  glob_t found{};
  glob(escaped.c_str(), 0, nullptr, &found);
  std::set<std::string> names(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);

  const std::size_t star = pattern.find('*');
  const std::string address = address_of(pattern);
  const std::string before = address.substr(0, address.rfind('*'));
  const std::string after = address.substr(address.rfind('*') + 1);
  for (auto name = earlier.lower_bound(before); name != earlier.end() && name->starts_with(before);
       ++name) {
    const std::string rest = name->substr(before.size());
    if (!rest.ends_with(after) || rest.find('/') < rest.size() - after.size()) continue;
    names.insert(std::string(pattern).replace(star, 1, rest, 0, rest.size() - after.size()));
  }
  return names;
}

/// What `*` matches in the image's file name also stands for it in the other files' names.
Fields expand_pattern(const FieldSettings& field, const std::set<std::string>& earlier,
                      std::vector<std::string>& matches) {
  const std::string pattern = io::Location::parse(field.pixels()).file;
  const std::size_t star = pattern.find('*');
  if (star == std::string::npos || exists(Path(pattern))) return {field};
  if (pattern.find('*', star + 1) != std::string::npos)
    throw InputError(pattern, "a pattern may have only one *");

  const std::set<std::string> found = matches_of(pattern, earlier);
  const std::vector<std::string> names(found.begin(), found.end());
  if (names.empty()) throw InputError(pattern, "matches no file");

  Fields fields(names.size(), field);
  for (std::size_t i = 0; i < names.size(); ++i) {
    matches.push_back(address_of(names[i]));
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
  const std::size_t count = parts_of(field.image, false).size();
  if (count == 0) throw InputError(field.image, "names no image");
  Fields ccds(count, field);
  for (Path FieldSettings::* member :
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

Fields list_entries(const RunSettings& settings, const std::set<std::string>& earlier_matches,
                    std::vector<std::string>& matches) {
  FieldSettings common = settings.field;
  common.copy_columns = settings.copy_columns;
  common.for_shear = settings.shear;
  std::deque<FieldSettings> listed;
  if (!settings.survey.empty())
    load_toml_tables(settings.survey, "field",
                     [&] { return listed.emplace_back(common).options(); });
  if (!settings.field_table.empty()) read_field_table(settings.field_table, common, listed);
  if (listed.empty()) listed.push_back(common);

  Fields entries;
  for (FieldSettings& field : listed) {
    stop_if_overdue();
    validate(field.options());
    entries.append_range(expand_pattern(field, earlier_matches, matches));
  }
  return entries;
}

/// Parts divide the entries, and not the fields, so that none has to open another's files. A
/// boundary may fall within an entry: its CCDs are then divided too.
std::vector<FileSet> sets_of_part(const Fields& entries, std::int64_t part, std::int64_t parts) {
  const std::int64_t low = std::ssize(entries) * (part - 1);
  const std::int64_t high = std::ssize(entries) * part;
  std::vector<FileSet> sets;
  for (std::int64_t entry = low / parts; entry * parts < high; ++entry) {
    FileSet set{entries[entry], std::max<std::int64_t>(low - entry * parts, 0),
                std::min(high - entry * parts, parts), parts};
    if (!set.has_many_ccds() && set.end < parts) continue;
    if (!set.has_many_ccds() || set.end - set.begin == parts) set = {entries[entry]};
    sets.push_back(std::move(set));
  }
  return sets;
}

std::int64_t hash_of(std::vector<FileSet> sets) {
  for (FileSet& set : sets) {
    for (Path* path : set.settings.paths()) *path = address_of(*path);
  }
  return static_cast<std::int64_t>(checksum(parallel::pack(sets)));
}

void require_enough(const Fields& entries, std::int64_t parts) {
  const FileSet first{entries[0]};
  if (entries.size() > 1 && std::ranges::any_of(entries, [](const FieldSettings& entry) {
        return FileSet{entry}.has_many_ccds();
      }))
    return;
  const std::size_t fields = entries.size() > 1 ? entries.size() : first.fields().size();
  if (std::cmp_greater(parts, fields))
    throw InputError(fmt::format("{} fields cannot make {} parts", fields, parts));
}

}  // namespace

Path address_of(const Path& path) { return absolute(path).lexically_normal(); }

bool FileSet::has_many_ccds() const {
  return io::Location::parse(settings.image).extension.contains('*');
}

Fields FileSet::fields() const {
  if (!has_many_ccds()) return {settings};
  const Fields ccds = expand_extensions(settings);
  return {ccds.begin() + std::ssize(ccds) * begin / whole,
          ccds.begin() + std::ssize(ccds) * end / whole};
}

Listing list_survey(const RunSettings& settings, const std::vector<std::string>& earlier_matches) {
  if (settings.part > settings.parts) throw InputError("part may not exceed parts");
  Listing listing{.inputs = {settings.survey, settings.field_table, settings.model}};
  Fields entries = list_entries(settings, {earlier_matches.begin(), earlier_matches.end()},
                                listing.outline.matches);
  for (FieldSettings& entry : entries) {
    listing.inputs.append_range(entry.files());
    if (!settings.mosaic.empty() && (entry.image.empty() || !settings.save_stamps))
      throw InputError(settings.mosaic, "a mosaic needs --image, and the stamps to be saved");
  }
  listing.sets = sets_of_part(entries, settings.part, settings.parts);
  if (settings.parts == 1) {
    const std::set<Path> matched(earlier_matches.begin(), earlier_matches.end());
    for (FileSet& set : matched.empty() ? std::span<FileSet>() : listing.sets) {
      const Path file = io::Location::parse(set.settings.pixels()).file;
      set.vanished = matched.contains(address_of(file)) && !exists(file);
    }
    return listing;
  }
  require_enough(entries, settings.parts);
  for (std::int64_t part = 1; part <= settings.parts; ++part) {
    stop_if_overdue();
    listing.outline.parts.push_back(hash_of(sets_of_part(entries, part, settings.parts)));
  }
  return listing;
}

}  // namespace skysharp::commands
