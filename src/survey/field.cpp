#include "skysharp/core/error.hpp"
#include "survey/catalog.hpp"
#include "survey/fields.hpp"

namespace skysharp::survey {
namespace {

class UnreadableField final : public SequentialField {
 public:
  explicit UnreadableField(std::shared_ptr<const Catalog> catalog) : catalog_(std::move(catalog)) {
    for (std::int64_t row = 0; row < catalog_->rows(); ++row) {
      if (catalog_->selected[row]) rows_.push_back(row);
    }
  }

  std::vector<Scene> read(std::size_t unit) override {
    return {{.sources = sources(unit), .flags = bit(Flag::unreadable)}};
  }
  [[nodiscard]] std::span<const CatalogColumn> copied_columns() const override {
    return catalog_->copied;
  }

 private:
  [[nodiscard]] std::int64_t size() const override { return std::ssize(rows_); }
  [[nodiscard]] Source source(std::int64_t row) const override {
    return catalog_->source(row, rows_[row], catalog_->pixel(rows_[row], {}), {});
  }

  std::shared_ptr<const Catalog> catalog_;
  std::vector<std::int64_t> rows_;
};

}  // namespace

std::vector<Source> SequentialField::sources(std::size_t unit) const {
  const Partition runs = partition();
  std::vector<Source> run;
  for (std::int64_t row = runs.start(unit); row < runs.start(unit + 1); ++row)
    run.push_back(source(row));
  return run;
}

std::unique_ptr<Field> open_field(const FieldSettings& settings,
                                  std::optional<Positions> detected) {
  const std::array sources{settings.image, settings.stamps, settings.meds};
  if (std::ranges::count(sources, Path()) != 2) {
    throw InputError("run needs exactly one of --image, --stamps and --meds");
  }
  if (settings.psf.empty() && settings.meds.empty())
    throw InputError(settings.pixels(), "needs --psf");
  if (!settings.noise_stamps.empty() && (settings.stamps.empty() || !settings.for_shear))
    throw InputError(settings.noise_stamps, "--noise-stamps needs --stamps and --shear");
  if (!settings.copy_columns.empty() && settings.catalog.empty())
    throw InputError(settings.pixels(), "has no --catalog to copy columns from");
  if (!settings.image.empty()) return open_image_field(settings, std::move(detected));

  FieldSettings given = settings;
  FieldSettings defaults;
  const Options unchanged = defaults.options();
  for (std::size_t i = 0; const Option& option : given.options()) {
    constexpr std::array kForStamps{"stamps",       "noise-stamps", "meds", "psf",
                                    "psf-sampling", "sky",          "gain"};
    if (to_toml(option) != to_toml(unchanged[i++]) &&
        !std::ranges::contains(kForStamps, option.name)) {
      throw InputError(settings.pixels(), "--" + option.name + " applies only to --image");
    }
  }
  return settings.stamps.empty() ? open_meds(settings) : open_stamp_cube(settings);
}

std::unique_ptr<Field> open_unreadable_field(const FieldSettings& settings) {
  const auto none = std::make_shared<Catalog>();
  try {
    return std::make_unique<UnreadableField>(settings.clip_catalog ? none : open_catalog(settings));
  } catch (const InputError&) {
    return std::make_unique<UnreadableField>(none);
  }
}

}  // namespace skysharp::survey
