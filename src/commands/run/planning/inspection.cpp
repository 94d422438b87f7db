#include "commands/run/planning/inspection.hpp"

#include "commands/run/planning/identity.hpp"
#include "commands/run/work/crash_log.hpp"
#include "core/failure.hpp"
#include "core/stop.hpp"
#include "io/checksum.hpp"
#include "io/fits.hpp"
#include "io/location.hpp"
#include "parallel/packing.hpp"
#include "parallel/work_queue.hpp"
#include "survey/detector.hpp"

namespace skysharp::commands {
namespace {

/// For a note about a field, wherever its files lie.
std::uint64_t key_of(const Plan::Field& field, const std::string& subject) {
  return checksum(
      parallel::pack(field.identity, io::Location::parse(field.settings.image).extension, subject));
}

class Detections {
 public:
  Detections(const Plan::Field& field, Notes& notes)
      : field_(field), notes_(notes), inputs_(field.settings, field.identity, notes) {}

  Positions in(Index tile) {
    return parallel::unpack<Positions>(notes_.recall(key_of(field_, std::to_string(tile)), [&] {
      Positions found;
      inputs_.watch([&](bool afresh) {
        if (afresh || !detector_) detector_.emplace(field_.settings);
        found = detector_->detect(tile);
      });
      return parallel::pack(found);
    }));
  }

 private:
  const Plan::Field& field_;
  Notes& notes_;
  InputWatch inputs_;
  std::optional<survey::Detector> detector_;
};

/// What opening a field tells.
struct FieldContents {
  survey::Partition partition;
  Box ready_cut;
  std::vector<bool> fractional{};
  Index tiles = 0;
  std::vector<std::string> warnings{};

  static FieldContents of(const survey::Field& opened) {
    FieldContents count{opened.partition(), opened.stamp()};
    for (const survey::CatalogColumn& column : opened.copied_columns())
      count.fractional.push_back(std::holds_alternative<std::vector<double>>(column) &&
                                 !std::get<std::vector<double>>(column).empty());
    return count;
  }
  void enter(Plan::Field& field) const {
    std::tie(field.partition, field.ready_cut, field.fractional, field.tiles, field.warnings) =
        std::tie(partition, ready_cut, fractional, tiles, warnings);
  }
  template <class Archive>
  void serialize(Archive& archive) {
    archive(partition, ready_cut, fractional, tiles, warnings);
  }
};

}  // namespace

std::unique_ptr<survey::Field> open_planned(const Plan::Field& field, Notes& notes) {
  Detections detections(field, notes);
  Positions all;
  for (Index tile = 0; tile < field.tiles; ++tile) all.append_range(detections.in(tile));
  return survey::open_field(field.settings, std::move(all));
}

std::string Inspector::attempt(const Plan::Field& field, const std::function<void()>& read) const {
  stop_if_overdue();
  const auto number = static_cast<std::int64_t>(key_of(field, "crash") >> 1U);
  if (crashers_.contains(number))
    return field.settings.pixels().string() + ": opening its field crashed two jobs";
  const CrashLog::Suspect suspect(number);
  return failure_of(field.settings.pixels(), read);
}

void Inspector::count(Plan::Field& field, bool detected) const {
  const auto find = [&] {
    FieldContents count;
    InputWatch(field.settings, field.identity, notes_).watch([&](bool /*afresh*/) {
      const std::unique_ptr<survey::Field> opened = open_planned(field, notes_);
      for (const Path* path : detected ? std::vector<Path*>() : field.settings.paths())
        io::FitsHdu::require_sound(io::Location::parse(*path));
      count = FieldContents::of(*opened);
      if (field.settings.needs_detection()) count.tiles = survey::Detector(field.settings).tiles();
      if (thorough_) count.warnings = opened->check();
    });
    return parallel::pack(count);
  };
  if (field.error.empty()) {
    field.error = attempt(field, [&] {
      parallel::unpack<FieldContents>(
          notes_.recall(key_of(field, "count" + parallel::pack(detected, thorough_)), find))
          .enter(field);
    });
  }
  if (!field.error.empty())
    attempt(field, [&] {
      FieldContents::of(*survey::open_unreadable_field(field.settings)).enter(field);
    });
}

std::vector<Plan::Field> Inspector::open_set(const FileSet& set) const {
  Plan::Field whole{.settings = set.settings, .identity = set.identity, .error = set.error};
  std::vector<survey::FieldSettings> ccds{set.settings};
  if (whole.error.empty() && set.has_many_ccds()) {
    whole.error = attempt(whole, [&] {
      InputWatch(set.settings, set.identity, notes_).watch([&](bool) { ccds = set.fields(); });
    });
    if (!whole.error.empty()) ccds = {set.settings};
  }
  std::vector<Plan::Field> fields(ccds.size(), whole);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fields[i].settings = std::move(ccds[i]);
    count(fields[i], /*detected=*/false);
  }
  return fields;
}

Inspector::Findings Inspector::open(const std::vector<FileSet>& sets,
                                    const std::vector<std::int64_t>& wanted) const {
  Findings findings;
  parallel::share_out(world_, std::array{parallel::Run{0, std::ssize(wanted)}},
                      [&](std::int64_t i) { findings[wanted[i]] = open_set(sets[wanted[i]]); });
  parallel::unite(world_, findings);
  return findings;
}

void Inspector::detect(const std::vector<Plan::Field*>& fields) const {
  if (fields.empty()) return;
  std::vector<parallel::Run> tiles;
  for (std::int64_t first = 0; const Plan::Field* field : fields)
    first = tiles.emplace_back(parallel::Run{first, first + field->tiles}).end;
  std::optional<Detections> detections;
  std::ptrdiff_t current = -1;
  bool failed = false;  // Counting will meet the failure again, and record it.
  parallel::share_out(
      world_, std::span(tiles).first(notes_.shared() ? tiles.size() : 0), [&](std::int64_t tile) {
        const auto i =
            std::ranges::upper_bound(tiles, tile, {}, &parallel::Run::end) - tiles.begin();
        if (std::exchange(current, i) != i) {
          detections.emplace(*fields[i], notes_);
          failed = false;
        }
        failed =
            failed || !attempt(*fields[i], [&] { detections->in(tile - tiles[i].first); }).empty();
      });
  notes_.exchange(world_);

  std::map<std::int64_t, Plan::Field> counted;
  parallel::share_out(world_, std::array{parallel::Run{0, std::ssize(fields)}},
                      [&](std::int64_t i) { count(counted[i] = *fields[i], /*detected=*/true); });
  parallel::unite(world_, counted);
  notes_.exchange(world_);
  for (auto& [i, field] : counted) *fields[i] = std::move(field);
}

}  // namespace skysharp::commands
