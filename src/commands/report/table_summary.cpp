#include "commands/report/table_summary.hpp"

#include <queue>

#include "skysharp/core/flags.hpp"

namespace skysharp::commands {
namespace {

using Ranked = std::pair<float, std::int64_t>;

/// The rows with a column's highest values, in falling order. An unrestored object's are NaN.
std::vector<std::int64_t> highest(results::OutputFile& file, const std::string& name,
                                  std::int64_t wanted) {
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> best;
  file.for_each_batch([&](std::int64_t row, std::int64_t count) {
    for (const float value : file.column<float>(name, row, count)) {
      if (std::isfinite(value) &&
          (std::ssize(best) < wanted || (wanted > 0 && value > best.top().first)))
        best.emplace(value, row);
      if (std::ssize(best) > wanted) best.pop();
      ++row;
    }
  });
  std::vector<std::int64_t> rows;
  for (; !best.empty(); best.pop()) rows.insert(rows.begin(), best.top().second);
  return rows;
}

/// Calls keep(index in the sample, value) for every `stride`-th row.
template <class Value, class Keep>
void sample(results::OutputFile& file, const std::string& name, std::int64_t stride, Keep keep) {
  file.for_each_batch([&](std::int64_t first, std::int64_t count) {
    const std::vector values = file.column<Value>(name, first, count);
    for (std::int64_t row = round_up(first, stride); row < first + count; row += stride)
      keep(row / stride, values[row - first]);
  });
}

}  // namespace

TableSummary::TableSummary(results::OutputFile& file, std::int64_t gallery)
    : columns(results::ObjectTable(file).descriptions()),
      stride(std::max<std::int64_t>(divide_up(file.objects(), kSampleSize), 1)),
      tally(file),
      brightest(highest(file, "snr", gallery)),
      worst(highest(file, "chi2", gallery)),
      absent_(Image::Constant(1, divide_up(file.objects(), stride), kMissing)) {
  for (const results::ObjectTable::Description& column : columns) {
    Image& values = samples_[column.name] = absent_;
    sample<float>(file, column.dataset, stride, [&](Index i, float value) { values(i) = value; });
  }
  unrestored = absent_;
  sample<Flags>(file, "flags", stride,
                [&](Index i, Flags flags) { unrestored(i) = (flags & kNotRestored) != 0 ? 1 : 0; });
  choose_typical(file, gallery);
}

const Image& TableSummary::operator[](const std::string& name) const {
  const auto found = samples_.find(name);
  return found == samples_.end() ? absent_ : found->second;
}

void TableSummary::choose_typical(results::OutputFile& file, std::int64_t wanted) {
  const Image& snr = (*this)["snr"];
  std::vector<Ranked> candidates;
  sample<Flags>(file, "flags", stride, [&](Index i, Flags flags) {
    if (std::isfinite(snr(i)) && (flags == 0 || tally.unflagged < wanted * stride))
      candidates.emplace_back(snr(i), i * stride);
  });
  std::ranges::sort(candidates);
  wanted = std::min(wanted, std::ssize(candidates));
  for (std::int64_t i = 0; i < wanted; ++i)
    typical.push_back(candidates[(2 * i + 1) * std::ssize(candidates) / (2 * wanted)].second);
}

}  // namespace skysharp::commands
