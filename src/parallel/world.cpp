#include "parallel/world.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string_view>

#include <climits>
#include <fmt/format.h>
#include <mpi.h>
#include <omp.h>
#include <sched.h>

#include "core/stop.hpp"
#include "core/text.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::parallel {
namespace {

bool has_launcher() {
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr ||
         std::getenv("SLURM_STEP_ID") != nullptr;
}

bool on_one_node() {
  const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* local_ranks = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  return ranks != nullptr && local_ranks != nullptr ? std::string_view(ranks) == local_ranks
                                                    : !has_launcher();
}

/// Defaults for Open MPI, which the user's environment overrides.
void configure_open_mpi() {
  if (!has_launcher()) {
    // Start no daemon. All such processes would share one session folder, and remove it from under
    // each other, so make none.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    setenv("HWLOC_COMPONENTS", "-linuxio,-pci", 0);  // Listing devices is slow.
  }
  // Looking for a fabric takes 0.2 s, or over 1 s in Open MPI 5, and shared memory needs none.
  if (on_one_node()) {
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "^ofi,openib,tcp,uct,usnic", 0);
  }
  // That helper for shared file pointers needs a session folder.
  setenv("OMPI_MCA_sharedfp", "^sm", 0);
  // Open MPI 4.1 can return wrong data from sieved reads: open-mpi/ompi issue 10546.
  setenv("OMPI_MCA_fbtl_posix_read_datasieving", "0", 0);
}

/// Each core is divided among the ranks of this node that may run on it.
double share_of_cores() {
  std::vector<int> allowed(CPU_SETSIZE);
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(0, sizeof mask, &mask);
  for (int core = 0; core < CPU_SETSIZE; ++core) allowed[core] = CPU_ISSET(core, &mask) ? 1 : 0;

  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  std::vector<int> users(CPU_SETSIZE);
  MPI_Allreduce(allowed.data(), users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  MPI_Comm_free(&node);
  // OpenMP's count, not the mask's: under OMP_PROC_BIND this thread is bound to one core already.
  int sharing = 1;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    sharing = std::max(sharing, allowed[core] * users[core]);
  }
  return static_cast<double>(omp_get_num_procs()) / sharing;
}

/// Under the wrong plug-in, each of Slurm's tasks believes that it is alone.
void check_task_count(int ranks) {
  const char* tasks = std::getenv("SLURM_NTASKS");
  if (tasks == nullptr || parse_number<int>(tasks) == ranks) return;
  warn(
      fmt::format("Slurm has {} tasks, and MPI has {}; start it with srun "
                  "--mpi=pmix, or the plug-in that suits this MPI",
                  tasks, ranks));
}

}  // namespace

World::World() {
  configure_open_mpi();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  cores_ = share_of_cores();
}

World::~World() { MPI_Finalize(); }

int World::threads(std::int64_t requested) const {
  if (requested > 0) return static_cast<int>(requested);
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
  return std::max(static_cast<int>(cores_), 1);
}

void World::warn_of_waste(int threads) const {
  std::vector<std::string> crowding;
  if (threads > cores_)
    crowding = {fmt::format("rank {} has {:.3g} cores, and needs {}", rank_, cores_, threads)};
  crowding = join(crowding);
  if (!root()) return;
  check_task_count(size_);
  if (!crowding.empty()) warn(fmt::format("the cores are oversubscribed: {}", crowding[0]));
}

void World::together(const std::function<void()>& action) const {
  std::vector<std::string> report;  // A letter for the kind of error, and its message.
  try {
    action();
  } catch (const InputError& error) {
    report = {std::string("i") + error.what()};
  } catch (const Stopped& stop) {
    report = {std::string("s") + stop.what()};
  } catch (const std::exception& error) {
    report = {std::string("e") + error.what()};
  }
  const std::vector<std::string> reports = join(report);
  for (const std::string& first : reports) {
    if (first[0] != 's') throw SharedError(first.substr(1), first[0] == 'i');
  }
  if (!reports.empty()) throw Stopped(reports[0].substr(1));
}

void World::sum(std::span<float> values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM,
                MPI_COMM_WORLD);
}

void World::sum(std::span<double> values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
}

void World::exchange(std::span<const float> sent, int to, std::span<float> received,
                     int from) const {
  const auto peer = [](int rank) { return rank == kNobody ? MPI_PROC_NULL : rank; };
  MPI_Sendrecv(sent.data(), static_cast<int>(sent.size()), MPI_FLOAT, peer(to), 0, received.data(),
               static_cast<int>(received.size()), MPI_FLOAT, peer(from), 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

void World::join_bytes(std::span<const std::byte> mine, const Allocator& allocate) const {
  const std::int64_t count = std::ssize(mine);
  std::vector<std::int64_t> counts(size_);
  MPI_Allgather(&count, 1, MPI_INT64_T, counts.data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
  std::vector<std::int64_t> starts(size_ + 1);
  std::inclusive_scan(counts.begin(), counts.end(), starts.begin() + 1);
  std::byte* const all = allocate(starts.back());
  std::ranges::copy(mine, all + starts[rank_]);
  // MPI counts in int, so the result is filled in one window after another.
  for (std::int64_t first = 0; first < starts.back(); first += INT_MAX) {
    std::vector<int> offsets(size_ + 1);
    std::ranges::transform(starts, offsets.begin(), [&](std::int64_t start) {
      return static_cast<int>(std::clamp<std::int64_t>(start - first, 0, INT_MAX));
    });
    std::vector<int> sizes(size_ + 1);
    std::adjacent_difference(offsets.begin(), offsets.end(), sizes.begin());
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all + first, &sizes[1], offsets.data(), MPI_BYTE,
                   MPI_COMM_WORLD);
  }
}

void World::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace skysharp::parallel
