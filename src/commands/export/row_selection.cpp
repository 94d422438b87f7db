#include "commands/export/row_selection.hpp"

#include <fmt/format.h>

#include "skysharp/core/error.hpp"
#include "survey/selection.hpp"

namespace skysharp::commands {

RowSelection::RowSelection(results::OutputFile& file, const ExportSettings& settings)
    : file_(file),
      table_(file),
      selection_(settings.select),
      ids_(settings.ids.begin(), settings.ids.end()) {
  survey::select_rows(table_, selection_);  // On no rows, to find its faults at once.
  for (const std::string& name : settings.columns) {
    const results::ObjectTable::Description& column =
        table_.descriptions()[table_.require({name}).index];
    if (!std::ranges::contains(columns_, column.name, &results::ObjectTable::Description::name))
      columns_.push_back(column);
  }
  if (columns_.empty()) columns_ = table_.descriptions();
  std::set<std::int64_t> absent = ids_;
  file.for_each_batch([&](std::int64_t first, std::int64_t count) {
    if (absent.empty()) return;
    for (const std::int64_t id : file.column<std::int64_t>("id", first, count)) absent.erase(id);
  });
  if (!absent.empty())
    throw InputError(file.path(), fmt::format("has no object with the id {}", *absent.begin()));
}

std::int64_t RowSelection::for_each_batch(
    const std::function<void(std::int64_t, const Rows&)>& visit) {
  std::int64_t chosen = 0;
  file_.for_each_batch([&](std::int64_t first, std::int64_t count) {
    table_.move_to(first, count);
    Rows rows = survey::select_rows(table_, selection_);
    if (!ids_.empty()) {
      const std::vector ids = file_.column<std::int64_t>("id", first, count);
      std::erase_if(rows, [&](std::int64_t row) { return !ids_.contains(ids[row]); });
    }
    if (!rows.empty()) visit(first, rows);
    chosen += std::ssize(rows);
  });
  return chosen;
}

RowSelection::Batch RowSelection::read(const Rows& rows) const {
  Batch batch;
  for (const results::ObjectTable::Description& column : columns_) {
    // FITS has no name for 1, or for such as "image unit".
    const bool standard = column.unit != "1" && !column.unit.contains(' ');
    batch.push_back({column.name, {}, standard ? column.unit : "", column.meaning});
    const auto gather = [&]<class Value>(const std::vector<Value>& all) {
      auto& values = batch.back().values.emplace<std::vector<Value>>();
      for (const std::int64_t row : rows) values.push_back(all[row]);
    };
    if (column.whole()) {
      gather(table_.values<std::int64_t>(column));
    } else if (column.type == Type::float32) {
      gather(table_.values<float>(column));
    } else {
      gather(table_.values<double>(column));
    }
  }
  return batch;
}

}  // namespace skysharp::commands
