// What the output of `run` holds, as docs/output.md describes it.

#pragma once

#include <span>

#include "core/timings.hpp"
#include "io/hdf5.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::results {

inline constexpr std::int64_t kOutputFormatVersion = 1;
inline constexpr const char* kStampsName = "stamps/restored";
inline constexpr const char* kFingerprintName = "run/fingerprint";
inline constexpr const char* kWallSecondsName = "run/wall_seconds";
inline constexpr const char* kSealName = "run/checksum";
inline constexpr const char* kPartsName = "run/part_files";
inline constexpr const char* kPartSealsName = "run/part_checksums";
inline constexpr const char* kMatchesName = "run/matched_files";
inline constexpr const char* kListingName = "run/part_listings";
inline constexpr const char* kReadyCutName = "run/input_stamp_size";
inline constexpr const char* kErrorName = "fields/error";
inline constexpr const char* kIdentityName = "fields/identity";
inline constexpr const char* kFileSetName = "fields/file_set";
inline constexpr const char* kStarsName = "fields/stars";
inline constexpr const char* kStarSizeName = "fields/star_size_ratio";
inline constexpr const char* kPartStampsPrefix = "stamps_";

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

void create_column(io::Hdf5File& file, const Column& column, std::int64_t rows);
void create_stamps(io::Hdf5File& file, std::int64_t objects, const Box& stamp);

/// What the parts of one survey share of their fingerprints.
Fingerprint survey_fingerprint(io::Hdf5File& part);
/// The name by which a merged file finds a part's stamps. It is not that of a part that was redone
/// with other inputs or options, whose stamps would otherwise pass for the old ones.
std::string name_of_part_stamps(const io::Hdf5File& part);

void write_timings(io::Hdf5File& file, std::span<const Timings> by_rank, double wall_seconds);
std::vector<Timings> read_timings(io::Hdf5File& file);

}  // namespace skysharp::results
