#include "results/origins.hpp"

#include "io/claim.hpp"

namespace skysharp::results {

Origins::Origins(OutputFile& file, Path folder)
    : output_(file.path()), folder_(std::move(folder)), texts_(file.field_texts()) {}

survey::FieldSettings Origins::field(std::int64_t index) const {
  const auto text = [&](const std::string& name) {
    const auto found = texts_.find(name);
    return found != texts_.end() && index >= 0 && index < std::ssize(found->second)
               ? found->second[index]
               : "";
  };
  survey::FieldSettings field;
  const Options options = field.options();
  load_toml_text(text("settings"), output_, options);
  validate(options);
  for (const Option& option : options) {
    if (option.path() != nullptr && !text(option.name).empty())
      *option.path() = (folder_.empty() ? Path(text("folder")) : folder_) / text(option.name);
  }
  return field;
}

std::vector<Path> Origins::files() const {
  std::vector<Path> all;
  for (std::int64_t index = 0;
       texts_.contains("settings") && index < std::ssize(texts_.at("settings")); ++index)
    all.append_range(field(index).files());
  return all;
}

void protect_origins(const Path& target, const std::vector<Path>& outputs, const Path& folder) {
  if (!exists(target)) return;
  for (const Path& output : outputs) {
    OutputFile file(output, OutputFile::Parts::unchecked);
    // An output often moves together with its inputs.
    for (const Path& start : {folder, canonical(output).parent_path()})
      io::require_output(target, /*overwrite=*/true, Origins(file, start).files());
    io::require_output(target, /*overwrite=*/true, file.parts());
  }
}

}  // namespace skysharp::results
