// What the output of `run` holds, as docs/output.md describes it.

#pragma once

#include <span>

#include "plan.hpp"
#include "row.hpp"
#include "timings.hpp"

namespace skysharp::pipeline {

inline constexpr std::int64_t kOutputFormatVersion = 1;
inline constexpr const char* kStampsName = "stamps/restored";

/// How an output was made.
struct Provenance {
  std::string configuration;
  std::string fingerprint;
  std::string model_checksum;
  std::string precision;
  std::string instruction_set;
  int ranks = 1;
  int threads = 1;
};

/// Creates every dataset. `stamp` is empty if no stamps are saved.
void create_layout(io::Hdf5File& file, const Plan& plan, const Box& stamp,
                   const Provenance& provenance);

/// Fills the table's columns for consecutive rows.
void write_table(io::Hdf5File& file, const Plan& plan, std::span<const Row> rows);

void write_timings(io::Hdf5File& file, std::span<const Timings> by_rank);

}  // namespace skysharp::pipeline
