#include "commands/run/output/tabulation.hpp"

#include "core/failure.hpp"

namespace skysharp::commands {

std::vector<std::int64_t> batch_starts(const Plan& plan) {
  // Enough for tiny fields to share their writes, and a whole number of a cube's units.
  constexpr std::int64_t kBatchRows = 2048 * survey::Partition::kRunLength;
  std::vector<std::int64_t> starts{0};
  for (const Plan::Field& field : plan.fields) {
    const std::int64_t end = field.first_row + field.objects();
    const std::int64_t step = field.partition.starts.empty() ? kBatchRows : field.objects();
    for (std::int64_t row = field.first_row; row < end; row += step) {
      if (row - starts.back() >= kBatchRows) starts.push_back(row);
    }
  }
  if (plan.objects > 0) starts.push_back(plan.objects);
  return starts;
}

Table in_input_order(Table& staged, std::int64_t first, const Plan& plan, const Staging& staging,
                     Copier& copier, const std::function<void(UnitResults)>& write_stamp) {
  Table ordered(staging.staged, staged.size());
  std::vector<bool> taken(staged.size());
  std::vector<std::int64_t> unknown;
  for (std::int64_t i = 0; i < staged.size(); ++i) {
    if (const std::int64_t index = staged[i][staging.index]; index == Staging::kUnknown) {
      unknown.push_back(i);
    } else {
      taken.at(index - first) = true;
      ordered[index - first].assign(staged[i].bytes());
    }
  }
  // Both follow the order of the fields, so each finds a place within its own.
  for (std::int64_t place = 0; const std::int64_t i : unknown) {
    while (taken[place]) ++place;
    UnitResults filled{Table(staging.staged, 1),
                       Image::Constant(1, staging.stamp.area(), kMissing)};
    filled.rows[0].assign(staged[i].bytes());
    filled.rows[0].set(staging.index, first + place);
    const std::int32_t index = staged[i][staging.field];
    // The field could not be opened to tell which rows to keep, so it keeps all that are left.
    if (const Plan::Field& field = plan.fields[index]; field.origin == Plan::Origin::mended)
      failure_of({},
                 [&] { filled = copier.copy(index, std::array{first + place - field.first_row}); });
    ordered[place++].assign(filled.rows[0].bytes());
    write_stamp(std::move(filled));
  }
  return ordered;
}

}  // namespace skysharp::commands
