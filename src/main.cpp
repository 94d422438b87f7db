#include <cstdio>

#include <malloc.h>

#include "cli/commands.hpp"
#include "core/stop.hpp"
#include "io/hdf5.hpp"

namespace skysharp::cli {
namespace {

using skysharp::commands::Outcome;

Outcome execute(const parallel::World& world, const std::vector<std::string>& arguments) {
  const std::vector<Command> commands = all_commands(world);
  Request request;
  world.together([&] { request = parse(arguments, commands); });
  if (request.command != nullptr) return request.command->action();
  if (world.root()) std::fputs(request.reply.c_str(), stdout);
  return Outcome::complete;
}

}  // namespace
}  // namespace skysharp::cli

int main(int argc, char** argv) {
  using skysharp::commands::Outcome;
  // Stamps come and go by the thousand. Keep their memory, or each costs page faults.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);

  skysharp::io::start_hdf5();
  const skysharp::parallel::World world;
  try {
    return static_cast<int>(skysharp::cli::execute(world, {argv + 1, argv + argc}));
  } catch (const skysharp::Stopped& stop) {
    if (world.root()) std::printf("%s; the same command resumes\n", stop.what());
    return static_cast<int>(Outcome::stopped);
  } catch (const skysharp::SharedError& error) {
    if (world.root()) std::fprintf(stderr, "skysharp: %s\n", error.what());
    return static_cast<int>(error.bad_input ? Outcome::bad_input : Outcome::failed);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skysharp: %s\n", error.what());
    if (world.size() > 1) skysharp::parallel::World::abort(static_cast<int>(Outcome::failed));
    return static_cast<int>(Outcome::failed);
  }
}
