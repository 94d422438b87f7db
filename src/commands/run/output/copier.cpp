#include "commands/run/output/copier.hpp"

#include "process/processor.hpp"
#include "results/format.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

void Copier::hold(std::int64_t first, std::int64_t end) {
  if (!file_) file_.emplace(path_);
  if (file_->seal() != plan_.earlier_seal)
    throw InputError(path_, "has changed since this run began to copy from it");
  Table rows(staging_.output, end - first);
  for (const Column& column : staging_.output.columns()) {
    std::vector<std::byte> values(rows.size() * size_of(column.type));
    file_->read_rows("objects/" + column.name, column.type, first, rows.size(), values.data());
    rows.set_values(column, values);
  }
  held_ = std::move(rows);
  first_held_ = first;
}

UnitResults Copier::copy(std::int32_t field, std::span<const std::int64_t> rows) {
  constexpr std::int64_t kRowsAhead = 4096;
  const Plan::Field& planned = plan_.fields[field];
  const std::int64_t start = planned.earlier_row;
  if (start + rows.front() < first_held_ || start + rows.back() >= first_held_ + held_.size()) {
    // The rows of an image's unit may lie anywhere in its catalogue.
    const bool scattered = !planned.partition.starts.empty();
    hold(start + (scattered ? 0 : rows.front()),
         start +
             std::min(planned.objects(), scattered ? planned.objects() : rows.back() + kRowsAhead));
  }
  UnitResults results{Table(staging_.staged, std::ssize(rows)),
                      Image(rows.size(), staging_.stamp.area())};
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    const Record row = results.rows[i];
    row.assign(held_[start + rows[i] - first_held_].bytes());
    row.set(staging_.field, field);
    row.set(staging_.index, planned.first_row + rows[i]);
    if (staging_.stamp.empty()) continue;
    file_->read_rows(results::kStampsName, Type::float32, start + rows[i], 1,
                     &results.stamps(i, 0));
    if (process::stamp_checksum(std::span(&results.stamps(i, 0), staging_.stamp.area())) !=
        row[staging_.stamp_checksum])
      throw InputError(path_, "a stamp that was to be kept is damaged");
  }
  return results;
}

}  // namespace skysharp::commands
