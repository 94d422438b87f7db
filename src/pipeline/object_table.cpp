#include "object_table.hpp"

#include "row.hpp"

namespace skysharp::pipeline {

ObjectTable::ObjectTable(OutputFile& file) : Table(file.path()), file_(file) {
  std::vector<std::string> datasets = file.members("objects");
  std::ranges::stable_sort(
      datasets, {}, [known = schema_of_rows().columns()](const std::string& dataset) {
        return std::ranges::find(known, dataset, &skysharp::Column::name) - known.begin();
      });
  for (const std::string& dataset : datasets) {
    std::string unique = dataset;
    while (find({unique})) unique += "_input";
    const std::string path = "objects/" + dataset;
    descriptions_.push_back({unique, dataset, file.type(path), file.text_attribute(path, "unit"),
                             file.text_attribute(path, "description")});
    headings_.push_back({unique});
  }
}

std::vector<double> ObjectTable::numbers(Column column) const {
  return values<double>(descriptions_[column.index]);
}

std::optional<std::vector<std::int64_t>> ObjectTable::integers(Column column) const {
  if (!descriptions_[column.index].whole()) return std::nullopt;
  return values<std::int64_t>(descriptions_[column.index]);
}

}  // namespace skysharp::pipeline
