#include "commands/verify.hpp"

#include <optional>

#include <fmt/format.h>

#include "process/processor.hpp"
#include "results/output_file.hpp"
#include "results/tally.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

struct Damage {
  std::int64_t stamps = 0;
  std::int64_t first_row = 0;
};

Damage check_stamps(results::OutputFile& file, std::int64_t first, std::int64_t end) {
  Damage damage;
  for (; first < end; first += results::OutputFile::kBatch) {
    const std::int64_t count = std::min(results::OutputFile::kBatch, end - first);
    for (std::int64_t row = first; const std::uint32_t expected :
                                   file.column<std::uint32_t>("stamp_checksum", first, count)) {
      const Image pixels = file.stamp(row);
      if (process::stamp_checksum(std::span(pixels.data(), pixels.size())) != expected &&
          damage.stamps++ == 0) {
        damage.first_row = row;
      }
      ++row;
    }
  }
  return damage;
}

void verify_one(const parallel::World& world, const Path& path, bool accept_gaps) {
  std::optional<results::OutputFile> file;
  world.together([&] {
    file.emplace(path, world.root() ? results::OutputFile::Parts::checked
                                    : results::OutputFile::Parts::unchecked);
  });
  world.on_root([&] { file->require_seal(); });
  const std::int64_t stamps = file->stamp_size().empty() ? 0 : file->objects();
  std::vector<Damage> mine;
  world.together([&] {
    mine = {check_stamps(*file, stamps * world.rank() / world.size(),
                         stamps * (world.rank() + 1) / world.size())};
  });
  const std::vector<Damage> found = world.join(mine);
  world.on_root([&] {
    Damage all;
    for (const Damage& part : found) {
      if (all.stamps == 0) all.first_row = part.first_row;
      all.stamps += part.stamps;
    }
    if (all.stamps > 0) {
      throw InputError(path, fmt::format("{} of its stamps are damaged, the first in row {}",
                                         all.stamps, all.first_row));
    }
    const results::Tally tally(*file);
    tally.require_no_gaps(path, accept_gaps);
    fmt::print("{}: {} intact, with {} objects\n", path.string(),
               tally.gaps.empty() ? "complete and" : tally.extent_of_gaps() + ", but is",
               file->objects());
  });
}

}  // namespace

Options VerifySettings::options() {
  return {inputs_option(inputs, "Outputs of run or merge"), accept_gaps_option(accept_gaps)};
}

Outcome verify(const parallel::World& world, const VerifySettings& settings) {
  for (const Path& path : settings.inputs) verify_one(world, path, settings.accept_gaps);
  return Outcome::complete;
}

}  // namespace skysharp::commands
