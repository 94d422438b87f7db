#pragma once

#include <omp.h>

namespace skysharp::nn {

/// While it lives, oneDNN starts no threads of its own: we run one network on each of ours.
class SingleThreaded {
 public:
  SingleThreaded() { omp_set_num_threads(1); }
  SingleThreaded(const SingleThreaded&) = delete;
  SingleThreaded& operator=(const SingleThreaded&) = delete;
  ~SingleThreaded() { omp_set_num_threads(previous_); }

 private:
  int previous_ = omp_get_max_threads();
};

}  // namespace skysharp::nn
