#include "commands/run/planning/planner.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "commands/run/planning/identity.hpp"
#include "core/messages.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

using PlannedFields = std::vector<Plan::Field>;
using Origin = Plan::Origin;

bool opens(const Plan::Field& field) { return field.error.empty(); }

/// A set that was not opened has nothing to add.
const PlannedFields& found_of(const Inspector::Findings& findings, std::int64_t set) {
  static const PlannedFields none;
  const auto found = findings.find(set);
  return found == findings.end() ? none : found->second;
}

/// Whether the earlier fields stay just as they are, since the files are unreadable or done with.
bool stays(const Predecessor& earlier, const PlannedFields& found) {
  return found.empty() || (earlier.has_results() && std::ranges::none_of(found, opens));
}

PlannedFields choose(const FileSet& set, const Predecessor& earlier, const PlannedFields& found) {
  PlannedFields kept(earlier.fields.begin(), earlier.fields.end());
  for (Plan::Field& field : kept)
    field.settings = relocated(field.settings, set.settings, earlier.same);
  if (stays(earlier, found)) return kept;
  if (!earlier.same || kept.size() != found.size()) return found;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const EarlierWork::State& state = earlier.states[i];
    if (!state.has_gap || state.retried || (state.has_results && !opens(found[i]))) continue;
    const Plan::Field before = std::exchange(kept[i], found[i]);
    if (!state.has_results || found[i].objects() != before.objects()) continue;
    kept[i].origin = Origin::mended;
    kept[i].earlier_row = before.earlier_row;
  }
  return kept;
}

/// Whether the fields are those of the earlier output, in its order, with nothing to compute.
bool repeats(const Plan& plan, const Succession& succession, const EarlierWork& finished) {
  const Plan::Field* next = finished.plan.fields.data();
  for (const Predecessor& earlier : succession.predecessors) {
    if (!earlier.fields.empty() && earlier.fields.data() != next) return false;
    next += earlier.fields.size();
  }
  return succession.unlisted.empty() && plan.fields.size() == finished.plan.fields.size() &&
         std::ranges::none_of(plan.fields, [](const Plan::Field& field) {
           return field.origin != Origin::kept && opens(field);
         });
}

}  // namespace

Inspector::Findings Planner::open(const Succession& succession, bool changed_only) const {
  std::vector<std::int64_t> wanted;
  for (std::int64_t i = 0; const Predecessor& earlier : succession.predecessors) {
    const bool changed = !earlier.same && earlier.has_results();
    if (changed_only ? changed : !earlier.same || earlier.has_gap()) wanted.push_back(i);
    ++i;
  }
  return inspector_.open(listing_.sets, wanted);
}

std::vector<std::string> Planner::permit(const Succession& succession,
                                         const Inspector::Findings& findings,
                                         const Path& place) const {
  std::vector<std::string> losses;
  world_.together([&] {
    const auto lose = [&](const std::string& reason, bool allowed) {
      if (!allowed) {
        throw InputError(place, fmt::format("exists, and was made with {}; to replace that part of "
                                            "the work, give --overwrite",
                                            reason));
      }
      losses.push_back("Replacing the work that was done with " + reason);
    };
    for (std::int64_t i = 0; i < std::ssize(listing_.sets); ++i) {
      const Predecessor& earlier = succession.predecessors[i];
      if (earlier.same || !earlier.has_results() || stays(earlier, found_of(findings, i))) continue;
      lose("a different version of " + change_in(listing_.sets[i], earlier.fields[0].identity),
           settings_.overwrite || earlier.has_gap());
    }
    for (const Predecessor& earlier : succession.unlisted) {
      if (!earlier.has_results()) continue;
      lose(earlier.fields[0].settings.pixels().string() + ", which is not among these inputs",
           settings_.overwrite);
    }
  });
  return losses;
}

void Planner::announce(const std::vector<std::string>& losses) const {
  if (world_.root()) print_some(stdout, "", losses);
}

Proposal Planner::propose(const EarlierWork& finished) const {
  const std::vector<FileSet>& sets = listing_.sets;
  const Succession succession(sets, finished);
  Inspector::Findings findings = open(succession, /*changed_only=*/false);
  const std::vector losses = permit(succession, findings, finished.place);

  std::vector<Plan::Field*> undetected;
  for (auto& [set, found] : findings) {
    const PlannedFields chosen = choose(sets[set], succession.predecessors[set], found);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if (chosen[i].origin != Origin::kept && chosen[i].tiles > 0) undetected.push_back(&found[i]);
    }
  }
  inspector_.detect(undetected);

  Proposal proposal;
  Plan& plan = proposal.plan;
  plan.outline = listing_.outline;
  plan.copy_columns = settings_.copy_columns;
  plan.earlier_seal = finished.seal;
  for (std::int64_t i = 0; i < std::ssize(sets); ++i) {
    const PlannedFields& found = found_of(findings, i);
    const Predecessor& earlier = succession.predecessors[i];
    if (!found.empty() && stays(earlier, found)) proposal.doubts.push_back(found[0].error);
    for (Plan::Field& field : choose(sets[i], earlier, found))
      plan.fields.emplace_back(std::move(field)).set = i;
  }
  proposal.is_new = finished.place.empty() || !repeats(plan, succession, finished);
  world_.together([&] {
    plan.sum_up();
    // A whole output is not even added to without a word from the user.
    if (!proposal.is_new || settings_.overwrite || finished.place.empty() ||
        finished.place != settings_.output || finished.has_gaps())
      return;
    const auto added = std::ranges::find(plan.fields, Origin::fresh, &Plan::Field::origin);
    throw InputError(finished.place,
                     (added == plan.fields.end()
                          ? "exists, with its fields in another order"
                          : "exists, and was made without " + added->settings.pixels().string()) +
                         "; to bring it up to date, give --overwrite");
  });
  // A part whose files have new names must record them, or it would not merge.
  const std::vector<std::int64_t>& earlier_parts = finished.plan.outline.parts;
  if (!earlier_parts.empty() &&
      earlier_parts[settings_.part - 1] != plan.outline.parts[settings_.part - 1])
    proposal.is_new = true;
  announce(losses);
  return proposal;
}

std::optional<Plan> Planner::adopt(const EarlierWork& unfinished) const {
  const std::vector<FileSet>& sets = listing_.sets;
  const Succession succession(sets, unfinished);
  const Inspector::Findings findings = open(succession, /*changed_only=*/true);
  const std::vector losses = permit(succession, findings, unfinished.place);

  Plan plan = unfinished.plan;
  for (Plan::Field& field : plan.fields)
    field.obstacle = field.settings.pixels().string() + ": is no longer among the inputs";
  bool of_use = false;
  for (std::int64_t i = 0; i < std::ssize(sets); ++i) {
    const Predecessor& earlier = succession.predecessors[i];
    const PlannedFields& found = found_of(findings, i);
    of_use = of_use || (earlier.has_results() && (earlier.same || stays(earlier, found)));
    for (const Plan::Field& before : earlier.fields) {
      Plan::Field& field = plan.fields[&before - unfinished.plan.fields.data()];
      if (earlier.same) {
        field.settings = relocated(field.settings, sets[i].settings, /*same=*/true);
        field.obstacle.clear();
      } else if (!sets[i].error.empty()) {
        field.obstacle = sets[i].error;
      } else {
        field.obstacle = change_in(sets[i], before.identity) + ": has changed during the run";
      }
    }
  }
  if (of_use) return plan;
  announce(losses);
  return std::nullopt;
}

}  // namespace skysharp::commands
