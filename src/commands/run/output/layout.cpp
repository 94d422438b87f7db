#include "commands/run/output/layout.hpp"

#include "core/stop.hpp"

namespace skysharp::commands {
namespace {

/// An error is written last, when the file's metadata must not change any more.
constexpr std::size_t kErrorRoom = 500;

/// Returns a hash of what the fields' results depend on.
std::uint64_t create_fields(io::Hdf5File& file, const Plan& plan) {
  // Named in advance, since a part may have no field.
  std::map<std::string, std::vector<std::string>> texts{
      {"fields/settings", {}}, {"fields/folder", {}}, {results::kIdentityName, {}}};
  std::map<std::string, std::vector<std::int64_t>> numbers{
      {results::kFileSetName, {}}, {"fields/first_row", {}}, {"fields/objects", {}}};
  survey::FieldSettings any;
  for (const Option& option : any.options()) {
    if (option.path() != nullptr) texts["fields/" + option.name];
  }
  std::uint64_t hash = 0;
  for (Plan::Field field : plan.fields) {
    stop_if_overdue();
    Options options = field.settings.options();
    for (const Option& option : options) {
      if (const Path* path = option.path()) texts["fields/" + option.name].push_back(*path);
    }
    std::erase_if(options, [](const Option& option) { return option.path() != nullptr; });
    texts["fields/settings"].push_back(to_toml(options));
    texts["fields/folder"].push_back(std::filesystem::current_path());
    texts[results::kIdentityName].push_back(field.identity);
    numbers[results::kFileSetName].push_back(field.set);
    numbers["fields/first_row"].push_back(field.first_row);
    numbers["fields/objects"].push_back(field.objects());
    hash = checksum(field.identity, hash + field.objects());
  }
  for (const auto& [name, values] : texts) file.put_texts(name, values);
  for (const auto& [name, values] : numbers) file.put(name, values);
  file.put_texts(results::kErrorName, std::vector<std::string>(plan.fields.size()), kErrorRoom);
  file.create(results::kStarsName, Type::int64, {std::ssize(plan.fields)});
  file.create(results::kStarSizeName, Type::float64, {std::ssize(plan.fields)});
  return hash;
}

}  // namespace

void create_layout(io::Hdf5File& file, const Plan& plan, const Staging& staging,
                   const results::Provenance& provenance) {
  results::create_run(file, provenance);
  file.put_texts(results::kMatchesName, plan.outline.matches);
  file.put(results::kListingName, plan.outline.parts);
  file.put(results::kReadyCutName, std::vector{plan.ready_cut.rows, plan.ready_cut.cols});
  const std::uint64_t fields = create_fields(file, plan);
  for (const Column& column : staging.output.columns())
    results::create_column(file, column, plan.objects);
  if (staging.stamp.empty()) return;
  results::create_stamps(file, plan.objects, staging.stamp);
  if (provenance.parts == 1) return;
  file.link(results::kStampsName, std::string("run/") + results::kPartStampsPrefix +
                                      hexadecimal(checksum(provenance.fingerprint, fields)));
}

}  // namespace skysharp::commands
