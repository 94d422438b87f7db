#include "catalog.hpp"
#include "fields.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::survey {
namespace {

/// Small enough that a few hundred stamps keep several ranks busy to the end.
constexpr std::int64_t kRunLength = 16;

class UnreadableField final : public SequentialField {
 public:
  explicit UnreadableField(Catalog catalog) : catalog_(std::move(catalog)) {}

  Cutter read(std::size_t /*unit*/) override {
    return [](const Entry&) { return Cutout{.flags = bit(Flag::unreadable)}; };
  }

 private:
  [[nodiscard]] std::int64_t size() const override { return std::ssize(catalog_.selected); }
  [[nodiscard]] Entry entry(std::int64_t row) const override { return catalog_.entry(row, {}); }

  Catalog catalog_;
};

}  // namespace

std::vector<std::int64_t> SequentialField::unit_sizes() const {
  std::vector<std::int64_t> sizes(size() / kRunLength, kRunLength);
  if (size() % kRunLength != 0) sizes.push_back(size() % kRunLength);
  return sizes;
}

std::vector<Entry> SequentialField::entries(std::size_t unit) const {
  const auto first = static_cast<std::int64_t>(unit) * kRunLength;
  std::vector<Entry> run;
  for (std::int64_t row = first; row < std::min(first + kRunLength, size()); ++row)
    run.push_back(entry(row));
  return run;
}

std::unique_ptr<Field> open_field(const FieldSettings& settings) {
  if (!settings.fault.empty()) throw InputError(settings.fault);
  const std::array sources{settings.image, settings.stamps, settings.meds};
  if (std::ranges::count(sources, Path()) != 2) {
    throw InputError("run needs exactly one of --image, --stamps and --meds");
  }
  if (settings.psf.empty() && settings.meds.empty())
    throw InputError(settings.pixels(), "needs --psf");
  if (!settings.noise_stamps.empty() && (settings.stamps.empty() || !settings.for_shear))
    throw InputError(settings.noise_stamps, "--noise-stamps needs --stamps and --shear");
  if (!settings.image.empty()) return open_image_field(settings);

  FieldSettings given = settings;
  FieldSettings defaults;
  const Options unchanged = defaults.options();
  for (std::size_t i = 0; const Option& option : given.options()) {
    constexpr std::array kForStamps{"stamps", "noise-stamps", "meds", "psf", "psf-sampling", "sky"};
    if (to_toml(option) != to_toml(unchanged[i++]) &&
        std::ranges::count(kForStamps, option.name) == 0) {
      throw InputError(settings.pixels(), "--" + option.name + " applies only to --image");
    }
  }
  return settings.stamps.empty() ? open_meds(settings) : open_stamp_cube(settings);
}

std::unique_ptr<Field> open_unreadable_field(const FieldSettings& settings) {
  try {
    return std::make_unique<UnreadableField>(settings.clip_catalog ? Catalog()
                                                                   : read_catalog(settings));
  } catch (const InputError&) {
    return std::make_unique<UnreadableField>(Catalog());
  }
}

}  // namespace skysharp::survey
