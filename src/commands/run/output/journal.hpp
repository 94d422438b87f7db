#pragma once

#include <map>
#include <string>
#include <vector>

#include "commands/run/planning/earlier_work.hpp"
#include "core/timings.hpp"
#include "results/work_folder.hpp"

namespace skysharp::commands {

/// How far a pass has come. It is replaced whole, and only after what it vouches for is on disk.
struct Journal {
  enum class State : std::uint8_t {
    pending,
    done,
    failed,
    retrying,  ///< it failed in an earlier job
  };

  std::vector<State> units;
  std::vector<State> batches;                  ///< of rows to be put in order
  std::map<std::int32_t, std::string> errors;  ///< the last failure in each field
  std::vector<Timings> timings;                ///< for each rank of the first job, over all jobs
  double seconds = 0;

  /// Throws InputError if it was written for another run.
  static Journal read(const results::WorkFolder& folder, const Fingerprint& fingerprint);
  void write(const results::WorkFolder& folder, const Fingerprint& fingerprint) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(units, batches, errors, timings, seconds);
  }
};

/// The plan is stored once, beside the staged rows.
void write_plan(io::Hdf5File& staging, const Plan& plan);
/// Of the folder's pass. Throws as Journal::read.
EarlierWork read_unfinished(const results::WorkFolder& folder, const Fingerprint& fingerprint);

}  // namespace skysharp::commands
