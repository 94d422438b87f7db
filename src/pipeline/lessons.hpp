#pragma once

#include <vector>

#include "skysharp/methods/encoding.hpp"
#include "skysharp/pipeline/train.hpp"
#include "sources.hpp"

namespace skysharp::pipeline {

/// One simulated stamp, as the network sees it, with its answer.
struct Lesson {
  methods::Encoding encoding;
  Image truth;
  /// 1 where the pixel was observed, and its error counts.
  Image scored;
  /// Templates of unit norm for the stamp's sum, the object's flux and its two ellipticities.
  std::vector<Image> probes;
};

/// Draws lessons on demand. Each is fixed by the seed and its number.
class Lessons {
 public:
  Lessons(const TrainSettings& settings, int threads);

  /// The stamp size that all the lessons of a batch share.
  [[nodiscard]] Index size(std::int64_t batch, bool validation) const;
  [[nodiscard]] Lesson draw(std::int64_t number, Index size, bool validation) const;

  /// Returns the loss of a restored image, and sets its gradient.
  float loss(const Lesson& lesson, const Image& restored, Image& gradient) const;

 private:
  const TrainSettings& settings_;
  const methods::Preprocessing& preprocessing_;
  Sources sources_;
};

}  // namespace skysharp::pipeline
