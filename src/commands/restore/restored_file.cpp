#include "commands/restore/restored_file.hpp"

#include <array>

#include <fmt/format.h>
#include <fnmatch.h>

#include "core/failure.hpp"
#include "core/text.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"

namespace skysharp::commands {
namespace {

constexpr const char* kIdentityKeyword = "SK_IDENT";

/// Whether a card tells how the input was stored, or how an earlier restoration was made.
bool describes_storage(const std::string& card) {
  constexpr std::array kPatterns{"SIMPLE",    "XTENSION",      "BITPIX",  "NAXIS*", "EXTEND",
                                 "[PG]COUNT", "BSCALE",        "BZERO",   "BLANK",  "CHECKSUM",
                                 "DATASUM",   "DATAM[IA][NX]", "EXTNAME", "EXTVER", "INHERIT",
                                 "END",       "SK_*"};
  const std::string keyword(trimmed(std::string_view(card).substr(0, 8)));
  return std::ranges::any_of(
      kPatterns, [&](const char* pattern) { return fnmatch(pattern, keyword.c_str(), 0) == 0; });
}

void add_history(io::FitsWriter& file, const std::string& text) {
  constexpr std::size_t kWidth = 72;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t space = text.size() - at > kWidth ? text.rfind(' ', at + kWidth - 1) : at;
    const std::size_t length = space > at && space < text.size() ? space + 1 - at : kWidth;
    file.add_card("HISTORY " + text.substr(at, length));
    at += length;
  }
}

}  // namespace

Path snapshots_of(const Path& output) {
  return io::with_suffix(Path(output).replace_extension(), ".snapshots.fits");
}

std::string identity_of_restoration(RestoreSettings settings) {
  std::vector<Path> files = std::exchange(settings.inputs, {});
  files.insert(files.end(), {settings.psf, settings.mask, settings.modulus});
  std::uint64_t hash = checksum(Fingerprint(settings.options()).text(), settings.snapshots);
  for (const Path& file : files)
    hash = checksum(file.empty() ? "none" : io::identify(io::Location::parse(file)), hash);
  return hexadecimal(hash);
}

bool is_restored(const RestoreSettings& settings, const std::string& identity) {
  bool same = false;
  failure_of(settings.output, [&] {
    const io::FitsHdu header({settings.output}, io::FitsHdu::Kind::image);
    const bool has_snapshots =
        settings.snapshots > 0 && header.number("SK_ITER") >= settings.snapshots;
    same = header.text(kIdentityKeyword) == identity &&
           (!has_snapshots || exists(snapshots_of(settings.output)));
  });
  return same;
}

void RestoredFile::write(std::optional<io::FitsWriter>& file, const extended::Bands& object) const {
  object([&](Index row, Image band) {
    file->write_pixels(row * frames_.size().cols, std::move(band));
  });
}

void RestoredFile::add_snapshot(std::int64_t iteration, const extended::Bands& object) {
  team_.on_root([&] {
    if (!snapshots_) snapshots_.emplace(snapshots_of(settings_.output));
    snapshots_->add_image({frames_.size().cols, frames_.size().rows},
                          fmt::format("ITER{}", iteration));
    snapshots_->set("SK_ITER", iteration);
  });
  write(snapshots_, object);
}

void RestoredFile::describe(io::FitsWriter& file, const extended::Findings& findings) const {
  for (bool kept = false; const std::string& card : frames_.header().cards()) {
    if (!card.starts_with("CONTINUE")) kept = !describes_storage(card);
    if (kept) file.add_card(card);
  }
  file.set("SK_VERS", SKYSHARP_VERSION);
  file.set(kIdentityKeyword, identity_);
  file.set("SK_METH", settings_.method.method);
  file.set("SK_INPUT", absolute(settings_.inputs[0]).string());
  file.set("SK_PSF", absolute(settings_.psf).string());
  file.set("SK_NFRAM", frames_.count());
  file.set("SK_ITER", findings.iterations);
  file.set("SK_SKY", findings.sky);
  file.set("SK_RDNOI", findings.read_noise);
  file.set("SK_GAIN", findings.gain);
  add_history(file, "Restored by skysharp restore, with these options:");
  for (const Option& option : settings_.options()) {
    if (option.shapes_result) add_history(file, option.name + " = " + to_toml(option));
  }
  for (const std::string& note : findings.notes) add_history(file, note);
}

void RestoredFile::finish(const extended::Findings& findings, const extended::Bands& object) {
  std::optional<io::FitsWriter> file;
  team_.on_root([&] {
    file.emplace(settings_.output);
    file->add_image({frames_.size().cols, frames_.size().rows});
    describe(*file, findings);
  });
  write(file, object);
  team_.on_root([&] {
    if (const std::vector<Image>& psfs = findings.psfs; !psfs.empty()) {
      std::vector<std::int64_t> axes{psfs[0].cols(), psfs[0].rows()};
      if (psfs.size() > 1) axes.push_back(std::ssize(psfs));
      file->add_image(axes, "PSF");
      for (Index plane = 0; const Image& psf : psfs) file->write_pixels(plane++ * psf.size(), psf);
    }
    if (snapshots_) snapshots_->finish();
    file->finish();
  });
}

}  // namespace skysharp::commands
