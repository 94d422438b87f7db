#include "commands/restore/restore.hpp"

#include <fstream>
#include <list>
#include <map>
#include <set>

#include <fmt/format.h>

#include "commands/restore/restored_file.hpp"
#include "core/failure.hpp"
#include "core/limits.hpp"
#include "core/messages.hpp"
#include "core/stop.hpp"
#include "core/stopwatch.hpp"
#include "io/checksum.hpp"
#include "io/claim.hpp"
#include "io/files.hpp"
#include "io/planes.hpp"
#include "sky/psf.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

Options RestoreSettings::options() {
  Options all{
      inputs_option(inputs,
                    "FITS images or cubes: the frames of one object, or if the output is a "
                    "folder, one object each"),
      {"psf", &psf, "A calibration PSF, or a cube of several"},
      {"mask", &mask, "An image or a cube that is not 0 where a pixel is bad"},
      {"modulus", &modulus,
       "idac: the modulus of the object's Fourier transform, with frequency 0 at the centre"},
      Option{"output", &output, "The FITS file to write, or an existing folder"}.operational(),
  };
  all.append_range(method.options());
  all.push_back(Option{"snapshots",
                       &snapshots,
                       "Keep the object after every so many iterations; 0 keeps none",
                       {0, 1e6}}
                    .operational());
  all.push_back(threads_option(threads));
  all.push_back(time_limit_option(time_limit));
  all.push_back(overwrite_option(overwrite));
  return all;
}

namespace {

std::vector<Image> read_calibrators(const Path& file) {
  if (file.empty()) throw InputError("restore needs --psf");
  const io::Planes cube = io::open_cube(io::Location::parse(file));
  if (cube.count() * cube.size().rows * cube.size().cols > kLargestPsfModel)
    throw InputError(cube.name(), fmt::format("has more than {} pixels", kLargestPsfModel));
  std::vector<Image> psfs;
  for (std::int64_t plane = 0; plane < cube.count(); ++plane) {
    const Eigen::ArrayXXd psf = cube.read(plane).cast<double>();
    // A calibrator's halo may be nearly all noise.
    if (const char* fault = psf_fault(psf, 0.01)) throw InputError(cube.name(), fault);
    psfs.emplace_back((psf / psf.sum()).cast<float>());
  }
  return psfs;
}

/// The settings of each object: one for all the inputs, or one for each if the output is a folder.
std::vector<RestoreSettings> list_objects(const RestoreSettings& settings) {
  std::error_code absent;
  if (!is_directory(settings.output, absent)) return {settings};
  RestoreSettings one = settings;
  std::vector<RestoreSettings> objects;
  std::set<Path> outputs;
  for (const Path& input : settings.inputs) {
    one.inputs = {input};
    Path name = io::Location::parse(input).file.filename();
    if (name.extension() == ".gz" || name.extension() == ".fz") name.replace_extension();
    one.output = settings.output / name.replace_extension(".fits");
    if (!outputs.insert(one.output).second ||
        (settings.snapshots > 0 && !outputs.insert(snapshots_of(one.output)).second))
      throw InputError(input, "would share its output with another input: " + one.output.string());
    objects.push_back(one);
  }
  return objects;
}

/// By their signatures, so that each output is compared with few of them.
std::map<std::uint64_t, std::vector<Path>> files_read(const RestoreSettings& settings) {
  std::vector<Path> paths = settings.inputs;
  paths.insert(paths.end(), {settings.psf, settings.mask, settings.modulus});
  std::map<std::uint64_t, std::vector<Path>> files;
  for (const Path& path : paths) {
    const Path file = io::Location::parse(path).file;
    files[io::signature(file)].push_back(file);
  }
  return files;
}

std::vector<Path> outputs_of(const RestoreSettings& object) {
  if (object.snapshots == 0) return {object.output};
  return {object.output, snapshots_of(object.output)};
}

/// Checks all that it can without reading a frame.
extended::Input open_input(const io::Planes& frames, const RestoreSettings& settings,
                           const std::vector<Image>& psfs, int ranks) {
  std::optional<io::Planes> mask;
  if (!settings.mask.empty()) {
    mask.emplace(std::vector{settings.mask});
    if (mask->size() != frames.size() || (mask->count() != 1 && mask->count() != frames.count()))
      throw InputError(settings.mask, "the mask differs in size from " + frames.header().name());
  }
  const auto read = [&frames, mask](Index frame, const Box& box) -> Image {
    if (!mask) return frames.read(frame, box);
    return (mask->read(frame % mask->count(), box) == 0).select(frames.read(frame, box), kMissing);
  };
  extended::Input input{frames.header().name(), frames.count(), frames.size(), read, psfs};
  extended::require_feasible(input, settings.method, ranks);
  if (!settings.modulus.empty()) {
    if (settings.method.method != "idac") throw InputError("only idac takes a modulus");
    const io::Planes modulus({settings.modulus});
    if (modulus.size() != frames.size() || modulus.count() != 1)
      throw InputError(settings.modulus, "the modulus differs in size from " + input.name);
    input.modulus = modulus.read(0, modulus.size());
  }
  return input;
}

void restore_object(const Communicator& team, int threads, RestoreSettings& settings) {
  const Stopwatch stopwatch;
  std::optional<io::Planes> frames;
  extended::Input input;
  std::list<io::Claim> claims;
  std::string identity;
  team.on_root([&] {
    for (const Path& output : outputs_of(settings)) claims.emplace_back(output, settings.overwrite);
    identity = identity_of_restoration(settings);
  });
  team.together([&] {
    input = open_input(frames.emplace(settings.inputs), settings, read_calibrators(settings.psf),
                       team.size());
  });
  const auto say = [&](const std::string& text) {
    if (!team.root()) return;
    fmt::print("{}: {}\n", input.name, text);
    std::fflush(stdout);
  };
  RestoredFile file(team, *frames, settings, identity);
  constexpr double kSecondsBetweenReports = 5;
  double reported = 0;
  const auto iterated = [&](std::int64_t iteration, const extended::Bands& object) {
    if (team.any(stop_overdue()))
      throw Stopped(fmt::format("Stopped within {}, which will start again and so needs more time",
                                input.name));
    if (settings.snapshots > 0 && iteration % settings.snapshots == 0)
      file.add_snapshot(iteration, object);
    if (stopwatch.seconds() < reported + kSecondsBetweenReports) return;
    reported = stopwatch.seconds();
    say(fmt::format("iteration {} after {:.0f} s", iteration, reported));
  };
  const auto finished = [&](const extended::Findings& found, const extended::Bands& object) {
    team.on_root([&] {
      if (identity_of_restoration(settings) != identity)
        throw InputError(input.name, "it, its PSF or its mask has changed during the run");
    });
    file.finish(found, object);
    say(fmt::format("read noise {:.4g}, {}, sky {:.4g}", found.read_noise,
                    found.gain > 0 ? fmt::format("gain {:.4g}", found.gain) : "no shot noise",
                    found.sky));
    for (const std::string& note : found.notes) say(note);
    say(fmt::format("wrote {} after {} iterations of {} in {:.2f} s", settings.output.string(),
                    found.iterations, settings.method.method, stopwatch.seconds()));
  };
  extended::restore(team, threads, input, settings.method, {iterated, finished});
}

/// While it exists, a job on these objects has begun and not ended. Without it, `--overwrite` could
/// not tell a job that resumes from one that is to do everything again.
Path marker_of(const RestoreSettings& settings) {
  std::uint64_t hash = 0;
  for (const Path& input : settings.inputs) hash = checksum(input.filename().string(), hash);
  return settings.output / (".skysharp-unfinished-" + hexadecimal(hash));
}

/// Checks every object before any is restored, and leaves out those that are done.
std::vector<RestoreSettings> objects_to_do(const parallel::World& world,
                                           const RestoreSettings& settings, bool in_folder) {
  std::vector<RestoreSettings> objects;
  std::vector<std::size_t> to_do;
  world.together([&] {
    settings.method.check();
    const std::vector<Image> psfs = read_calibrators(settings.psf);
    objects = list_objects(settings);
    std::map inputs = files_read(settings);
    const bool resumes = in_folder && (!settings.overwrite || exists(marker_of(settings)));
    for (std::size_t i = world.rank(); i < objects.size(); i += world.size()) {
      stop_if_overdue();
      RestoreSettings& object = objects[i];
      if (resumes && exists(object.output) && is_restored(object, identity_of_restoration(object)))
        continue;
      open_input(io::Planes(object.inputs), object, psfs, objects.size() == 1 ? world.size() : 1);
      for (const Path& input : object.inputs)
        io::FitsHdu::require_sound(io::Location::parse(input));
      for (const Path& output : outputs_of(object))
        io::require_output(output, settings.overwrite, inputs[io::signature(output)]);
      to_do.push_back(i);
    }
  });
  to_do = world.join(to_do);
  std::ranges::sort(to_do);
  if (to_do.size() < objects.size() && world.root())
    fmt::print("Resuming after {} of {} objects\n", objects.size() - to_do.size(), objects.size());
  std::vector<RestoreSettings> left;
  left.reserve(to_do.size());
  for (const std::size_t i : to_do) left.push_back(std::move(objects[i]));
  return left;
}

/// One that fails does not keep the others from being restored.
void restore_each(const parallel::World& world, int threads,
                  std::vector<RestoreSettings>& objects) {
  std::vector<std::string> errors;
  world.together([&] {
    for (std::size_t i = world.rank(); i < objects.size(); i += world.size()) {
      if (std::cmp_greater_equal(i, world.size()) && stop_requested()) throw Stopped("Stopped");
      std::string error =
          failure_of(objects[i].inputs[0], [&] { restore_object(kSerial, threads, objects[i]); });
      if (!error.empty()) errors.push_back(std::move(error));
    }
  });
  errors = world.join(errors);
  if (errors.empty()) return;
  const std::string last = errors.back();
  errors.pop_back();
  if (world.root()) print_some(stderr, "skysharp: ", errors);
  throw SharedError(last, /*from_input=*/true);
}

}  // namespace

Outcome restore(const parallel::World& world, RestoreSettings settings) {
  listen_for_stops(settings.time_limit);
  std::error_code absent;
  const bool in_folder = is_directory(settings.output, absent);
  std::vector<RestoreSettings> objects = objects_to_do(world, settings, in_folder);
  const int threads = world.threads(settings.threads);
  world.warn_of_waste(threads);

  if (in_folder) world.on_root([&] { std::ofstream{marker_of(settings)}; });
  if (objects.size() == 1 && settings.method.distributed()) {
    try {
      restore_object(world, threads, objects[0]);
    } catch (const InputError& error) {
      throw SharedError(error.what(), true);
    }
  } else {
    restore_each(world, threads, objects);
  }
  if (in_folder) world.on_root([&] { remove(marker_of(settings)); });
  return Outcome::complete;
}

}  // namespace skysharp::commands
