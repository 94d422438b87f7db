#include "commands/run/planning/earlier_work.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "io/location.hpp"
#include "results/format.hpp"
#include "results/origins.hpp"
#include "results/tally.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

std::string address(const survey::FieldSettings& field) {
  return field.pixels().empty() ? Path() : address_of(io::Location::parse(field.pixels()).file);
}

}  // namespace

EarlierWork EarlierWork::of(results::OutputFile& file) {
  file.require_seal();
  EarlierWork work{.place = file.path(), .plan = {}, .states = {}, .seal = file.seal()};
  work.plan.outline = {file.get_texts(results::kMatchesName),
                       file.get<std::int64_t>(results::kListingName)};
  const results::Origins origins(file);
  RunSettings run;
  load_toml_text(file.get_text("run/configuration"), file.path(), run.options());
  std::vector<bool> fractional;
  fractional.reserve(run.copy_columns.size());
  for (const std::string& name : run.copy_columns)
    fractional.push_back(file.type("objects/" + name) != Type::int64);

  const std::vector cut = file.get<std::int64_t>(results::kReadyCutName, 0, 2);
  const std::vector sets = file.get<std::int64_t>(results::kFileSetName);
  const std::vector identities = file.get_texts(results::kIdentityName);
  const std::vector first_rows = file.get<std::int64_t>("fields/first_row");
  const std::vector objects = file.get<std::int64_t>("fields/objects");
  for (std::size_t i = 0; i < sets.size(); ++i) {
    Plan::Field& field = work.plan.fields.emplace_back(
        Plan::Field{.settings = origins.field(static_cast<std::int64_t>(i)),
                    .set = sets[i],
                    .identity = identities[i],
                    .partition = {objects[i]},
                    .ready_cut = {0, 0, cut[0], cut[1]},
                    .fractional = fractional,
                    .origin = Plan::Origin::kept,
                    .earlier_row = first_rows[i]});
    field.settings.copy_columns = run.copy_columns;
    field.settings.for_shear = run.shear;
  }
  work.states.resize(sets.size(), {.has_results = true});
  for (const results::Gap& gap : results::Tally(file).gaps) {
    work.plan.fields[gap.field].error = gap.cause;
    work.states[gap.field] = {.has_results = gap.missing < gap.objects, .has_gap = true};
  }
  return work;
}

bool EarlierWork::has_gaps() const { return std::ranges::any_of(states, &State::has_gap); }

bool Predecessor::has_results() const {
  return std::ranges::any_of(states, &EarlierWork::State::has_results);
}

bool Predecessor::has_gap() const {
  return std::ranges::any_of(states, &EarlierWork::State::has_gap);
}

Succession::Succession(const std::vector<FileSet>& sets, const EarlierWork& earlier)
    : predecessors(sets.size()) {
  const std::span fields(earlier.plan.fields);
  for (std::size_t first = 0, end = 0; first < fields.size(); first = end) {
    while (end < fields.size() && fields[end].set == fields[first].set) ++end;
    unlisted.push_back({fields.subspan(first, end - first),
                        std::span(earlier.states).subspan(first, end - first)});
  }
  // Copies of one file have one identity, so those that have not moved are paired first.
  for (const auto& [by_identity, by_address] :
       {std::pair(true, true), std::pair(true, false), std::pair(false, true)}) {
    const auto key = [&, identified = by_identity, addressed = by_address](const auto& entry) {
      return std::pair(identified ? entry.identity : "", addressed ? address(entry.settings) : "");
    };
    std::multimap<std::pair<std::string, std::string>, Predecessor*> candidates;
    for (Predecessor& candidate : unlisted)
      candidates.emplace(key(candidate.fields[0]), &candidate);
    for (std::size_t i = 0; i < sets.size() && !candidates.empty(); ++i) {
      if (!predecessors[i].fields.empty() || (by_identity && sets[i].identity.empty())) continue;
      const auto [match, end] = candidates.equal_range(key(sets[i]));
      if (match == end) continue;
      predecessors[i] = std::exchange(*match->second, {});
      predecessors[i].same = by_identity;
      candidates.erase(match);
    }
    std::erase_if(unlisted, [](const Predecessor& taken) { return taken.fields.empty(); });
  }
}

void forget_vanished(Listing& listing, const EarlierWork& earlier, bool give_up) {
  if (std::ranges::none_of(listing.sets, &FileSet::vanished)) return;
  const Succession succession(listing.sets, earlier);
  std::set<std::string> forgotten;
  for (std::size_t i = 0; FileSet& set : listing.sets) {
    const Predecessor& before = succession.predecessors[i++];
    set.vanished = set.vanished && (before.fields.empty() || (give_up && !before.has_results()));
    if (set.vanished) forgotten.insert(address(set.settings));
  }
  std::erase_if(listing.sets, [](const FileSet& set) { return set.vanished; });
  std::erase_if(listing.outline.matches,
                [&](const std::string& file) { return forgotten.contains(file); });
}

survey::FieldSettings relocated(survey::FieldSettings field, survey::FieldSettings set, bool same) {
  const Options today = set.options();
  for (std::size_t i = 0; const Option& option : field.options()) {
    const Path* const now = today[i++].path();
    if (now == nullptr || now->empty() || option.path()->empty()) continue;
    io::Location location = io::Location::parse(*option.path());
    const Path file = io::Location::parse(*now).file;
    if (same || address_of(file) == address_of(location.file)) location.file = file;
    *option.path() = location.text();
  }
  return field;
}

}  // namespace skysharp::commands
