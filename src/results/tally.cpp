#include "results/tally.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/failure.hpp"
#include "core/messages.hpp"
#include "core/stop.hpp"
#include "results/format.hpp"
#include "results/origins.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::results {
namespace {

std::string why_nothing_was_restored(OutputFile& file, const Tally& tally) {
  if (tally.unrestored_by_field.empty()) return "it has no fields";
  const std::int64_t largest =
      std::ranges::max_element(tally.unrestored_by_field) - tally.unrestored_by_field.begin();
  survey::FieldSettings field = Origins(file).field(largest);
  if (tally.objects == 0) {
    if (field.catalog.empty()) return "no object was found in " + field.pixels().string();
    return fmt::format("{} has no row{}{}", field.catalog.string(),
                       field.select.empty() ? "" : " that passes --select",
                       field.clip_catalog ? " on " + field.image.string() : "");
  }
  const auto causes = std::span(tally.by_flag).first(std::bit_width(kNotRestored));
  const auto commonest = std::ranges::max_element(causes);
  const FlagMeaning& flag = kFlagMeanings.at(commonest - causes.begin());
  const std::vector<Path> files = field.files();
  return fmt::format("{} of its {} are {} ({}); check {}", *commonest,
                     counted(tally.objects, "object"), flag.name, flag.meaning,
                     fmt::join(std::vector<std::string>(files.begin(), files.end()), ", "));
}

}  // namespace

Tally::Tally(OutputFile& file) : objects(file.objects()) {
  const std::vector causes = file.get_texts(kErrorName);
  const std::vector counts = file.get<std::int64_t>("fields/objects");
  const std::vector names = file.field_names();
  if (counts.size() != causes.size() || names.size() != causes.size())
    throw InputError(file.path(), "its list of fields is damaged");
  std::vector<std::int64_t> missing(causes.size());
  unrestored_by_field.resize(causes.size());
  file.for_each_batch([&](std::int64_t first, std::int64_t count) {
    stop_if_overdue();
    const std::vector fields = file.column<std::uint32_t>("field", first, count);
    for (std::size_t row = 0; const Flags flags : file.column<Flags>("flags", first, count)) {
      const std::uint32_t field = fields[row++];
      if (field >= causes.size()) throw InputError(file.path(), "its column field is damaged");
      unflagged += flags == 0 ? 1 : 0;
      ++((flags & kNotRestored) == 0 ? restored : unrestored_by_field[field]);
      missing[field] += (flags & kGaps) != 0 ? 1 : 0;
      for (Flags rest = flags; rest != 0; rest &= rest - 1) ++by_flag[std::countr_zero(rest)];
    }
  });
  for (std::int64_t i = 0; i < std::ssize(causes); ++i) {
    if (causes[i].empty() && missing[i] == 0) continue;
    // Version 0.1.0 kept no cause for a single unit.
    gaps.push_back(
        {i, counts[i], missing[i],
         causes[i].empty() ? names[i] + ": a unit was unreadable or crashed" : causes[i]});
  }
}

std::string Tally::extent_of_gaps() const {
  return fmt::format("has gaps in {} of its {}", gaps.size(),
                     counted(std::ssize(unrestored_by_field), "field"));
}

void Tally::name_gaps() const {
  std::vector<std::string> lines;
  lines.reserve(gaps.size());
  for (const Gap& gap : gaps) {
    lines.push_back(fmt::format(
        "field {} {}: {}", gap.field,
        gap.missing == gap.objects ? "is missing"
        : gap.missing == 0         ? "must be checked again"
                           : fmt::format("lacks {} of its {} objects", gap.missing, gap.objects),
        gap.cause));
  }
  print_some(stderr, "skysharp: ", lines);
}

void Tally::require_no_gaps(const Path& output, bool accepted) const {
  name_gaps();
  if (gaps.empty() || accepted) return;
  throw InputError(output, extent_of_gaps() +
                               "; the run's own command retries them, or --accept-gaps goes on "
                               "without them");
}

bool is_whole_output(const Path& path) {
  bool whole = false;
  failure_of(path, [&] {
    OutputFile file(path);
    whole = Tally(file).whole();
  });
  return whole;
}

void warn_of_gaps(OutputFile& file) {
  const Tally tally(file);
  tally.name_gaps();
  if (!tally.gaps.empty()) warn(file.path().string() + ": " + tally.extent_of_gaps());
}

void require_results(OutputFile& file, const Tally& tally, const Path& output, bool gaps_accepted) {
  tally.require_no_gaps(output, gaps_accepted);
  if (tally.restored == 0 && !gaps_accepted)
    throw InputError(output, "nothing was restored: " + why_nothing_was_restored(file, tally));
}

}  // namespace skysharp::results
