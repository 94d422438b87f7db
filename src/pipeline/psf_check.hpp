#pragma once

#include <span>

#include "plan.hpp"
#include "row.hpp"
#include "skysharp/measure/stellar_locus.hpp"

namespace skysharp::pipeline {

inline constexpr const char* kStarsName = "fields/stars";
inline constexpr const char* kStarSizeName = "fields/star_size_ratio";

/// Compares each field's stars with its PSF model. One galaxy cannot reveal a wrong PSF, which
/// looks like a change of its size.
class PsfCheck {
 public:
  /// The plan must outlive it.
  explicit PsfCheck(const Plan& plan) : plan_(plan), loci_(plan.fields.size()) {}

  /// Takes all the rows, in order.
  void add(std::span<const Row> rows);
  /// Stores the findings, and warns of each field whose stars are not the size of its model.
  void report(io::Hdf5File& file) const;

 private:
  const Plan& plan_;
  std::vector<measure::StarCandidate> candidates_;  ///< of the field that is being read
  std::vector<measure::StellarLocus> loci_;
};

}  // namespace skysharp::pipeline
