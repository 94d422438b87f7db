#pragma once

#include <vector>

#include "commands/shared/sources.hpp"
#include "commands/train/train.hpp"
#include "methods/method.hpp"

namespace skysharp::commands {

/// One simulated stamp, as the network sees it, with its answer.
struct Example {
  methods::Encoding encoding;
  Image truth;
  /// 1 where the pixel was observed, and its error counts.
  Image scored;
  /// Templates of unit norm for the stamp's sum, the object's flux and its two ellipticities.
  std::vector<Image> probes;
};

/// Draws examples on demand. Each is fixed by the seed and its number.
class TrainingSet {
 public:
  TrainingSet(const TrainSettings& settings, int threads);

  /// The stamp size that all the examples of a batch share.
  [[nodiscard]] Index size(std::int64_t batch, bool validation) const;
  [[nodiscard]] Example draw(std::int64_t number, Index size, bool validation) const;

  [[nodiscard]] const Sources& sources() const { return sources_; }

  /// Returns the loss of a restored image, and sets its gradient.
  float loss(const Example& example, const Image& restored, Image& gradient) const;

 private:
  const TrainSettings& settings_;
  const methods::Preprocessing& preprocessing_;
  Sources sources_;
};

}  // namespace skysharp::commands
