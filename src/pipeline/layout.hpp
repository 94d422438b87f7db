// What the output of `run` holds, as docs/output.md describes it.

#pragma once

#include <span>

#include "plan.hpp"
#include "row.hpp"
#include "timings.hpp"

namespace skysharp::pipeline {

inline constexpr std::int64_t kOutputFormatVersion = 1;
inline constexpr const char* kStampsName = "stamps/restored";
inline constexpr const char* kFingerprintName = "run/fingerprint";
inline constexpr const char* kWallSecondsName = "run/wall_seconds";
inline constexpr const char* kSealName = "run/checksum";
inline constexpr const char* kPartsName = "run/part_files";

/// How an output was made.
struct Provenance {
  std::string configuration;
  std::string fingerprint;
  std::string model_checksum;
  std::string precision;
  std::string instruction_set;
  std::int64_t ranks = 1;
  std::int64_t threads = 1;
  std::int64_t part = 1;  ///< 0 once all are merged
  std::int64_t parts = 1;
};

void create_run(io::Hdf5File& file, const Provenance& provenance);
Provenance read_provenance(io::Hdf5File& file);

void create_column(io::Hdf5File& file, const std::string& name, io::Type type, std::int64_t rows,
                   const std::string& unit, const std::string& description);

/// Creates every dataset. `stamp` is empty if no stamps are saved.
void create_layout(io::Hdf5File& file, const Plan& plan, const Box& stamp,
                   const Provenance& provenance);

/// Fills the table's columns for consecutive rows.
void write_table(io::Hdf5File& file, const Plan& plan, std::span<const Row> rows);

void create_timings(io::Hdf5File& file, std::int64_t ranks);
void write_timings(io::Hdf5File& file, std::span<const Timings> by_rank, double wall_seconds);
std::vector<Timings> read_timings(io::Hdf5File& file);

}  // namespace skysharp::pipeline
