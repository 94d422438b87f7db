// Loops along a row of pixels. Included by kernels.cpp alone.

HWY_BEFORE_NAMESPACE();
namespace skysharp::nn::HWY_NAMESPACE {

inline void add(const float* HWY_RESTRICT x, float* HWY_RESTRICT y, std::ptrdiff_t count) {
  for (std::ptrdiff_t i = 0; i < count; ++i) y[i] += x[i];
}

inline void rectify_backward(const float* output, float* gradient, std::ptrdiff_t count) {
  for (std::ptrdiff_t i = 0; i < count; i += kLanes) {
    store(hn::IfThenElseZero(load(output + i) > zero(), load(gradient + i)), gradient + i);
  }
}

inline void narrow(const float* HWY_RESTRICT x, std::uint16_t* HWY_RESTRICT y,
                   std::ptrdiff_t count) {
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(x[i]);
    y[i] =
        static_cast<std::uint16_t>((bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U);  // Ties to even.
  }
}

inline void widen(const std::uint16_t* HWY_RESTRICT x, float* HWY_RESTRICT y,
                  std::ptrdiff_t count) {
  for (std::ptrdiff_t i = 0; i < count; ++i)
    y[i] = std::bit_cast<float>(std::uint32_t{x[i]} << 16U);
}

inline void activate(Source x, const Affine& affine, Target y, int pixels) {
  Vector scale[kVectorsInGroup];
  Vector shift[kVectorsInGroup];
  for (int v = 0; v < kVectorsInGroup; ++v) {
    scale[v] = load(&affine.scale[v * kLanes]);
    shift[v] = load(&affine.shift[v * kLanes]);
  }
  for (int p = 0; p < pixels; ++p) {
    SKYSHARP_UNROLL for (int v = 0; v < kVectorsInGroup; ++v) {
      const Vector normalised = hn::MulAdd(load(x[p] + v * kLanes), scale[v], shift[v]);
      store(hn::Max(normalised, zero()), y[p] + v * kLanes);
    }
  }
}

inline void activate_backward(Source x, const Affine& affine, Source dy, Target dx, Sums& sums,
                              int pixels) {
  for (int c = 0; c < affine.channels; c += kLanes) {
    const Vector scale = load(&affine.scale[c]);
    const Vector shift = load(&affine.shift[c]);
    Vector plain = zero();
    Vector times_x = zero();
    for (int p = 0; p < pixels; ++p) {
      const Vector input = load(x[p] + c);
      const Vector dz =
          hn::IfThenElseZero(hn::MulAdd(input, scale, shift) > zero(), load(dy[p] + c));
      plain += dz;
      times_x = hn::MulAdd(dz, input, times_x);
      store(hn::MulAdd(dz, scale, load(dx[p] + c)), dx[p] + c);
    }
    store(load(&sums.plain[c]) + plain, &sums.plain[c]);
    store(load(&sums.times_x[c]) + times_x, &sums.times_x[c]);
  }
}

inline void add_affine(Source x, const Affine& affine, Target y, int pixels) {
  for (int c = 0; c < affine.channels; c += kLanes) {
    const Vector scale = load(&affine.scale[c]);
    const Vector shift = load(&affine.shift[c]);
    for (int p = 0; p < pixels; ++p) {
      store(hn::MulAdd(load(x[p] + c), scale, shift + load(y[p] + c)), y[p] + c);
    }
  }
}

inline void sum_moments(Source x, int channels, Sums& sums, int pixels) {
  for (int c = 0; c < channels; c += kLanes) {
    Vector plain = zero();
    Vector squares = zero();
    for (int p = 0; p < pixels; ++p) {
      const Vector input = load(x[p] + c);
      plain += input;
      squares += input * input;
    }
    store(load(&sums.plain[c]) + plain, &sums.plain[c]);
    store(load(&sums.times_x[c]) + squares, &sums.times_x[c]);
  }
}

/// Each column of three inputs is loaded once, and feeds the three outputs that it touches.
inline void depthwise(const RowTriple& x, const Filters& filters, int channels, Target y,
                      int pixels, Source upcoming) {
  const RowTriple rows = x;
  for (int c = 0; c < channels; c += kLanes) {
    Vector w[9];
    SKYSHARP_UNROLL for (int tap = 0; tap < 9; ++tap) w[tap] = load(&filters[tap][c]);
    Vector started = zero();
    Vector half_done = zero();
    const auto step = [&](std::ptrdiff_t col) HWY_ATTR {
      Vector done = half_done;
      half_done = started;
      SKYSHARP_UNROLL for (int row = 0; row < 3; ++row) {
        const Vector input = load(rows[row] + col * kGroup + c);
        done = hn::MulAdd(input, w[3 * row + 2], done);
        half_done = hn::MulAdd(input, w[3 * row + 1], half_done);
        started = row == 0 ? input * w[0] : hn::MulAdd(input, w[3 * row], started);
      }
      return done;
    };
    step(-1);
    step(0);
    _Pragma("GCC unroll 3") for (int p = 0; p < pixels; ++p) {
      store(step(p + 1), y[p] + c);
      __builtin_prefetch(upcoming[p] + c + kLanes - 1);
    }
  }
}

inline void depthwise_filter_gradient(const RowTriple& x, const float* dy, int channels,
                                      Filters& gradient, int pixels) {
  for (int c = 0; c < channels; c += kLanes) {
    Vector sums[9];
    SKYSHARP_UNROLL for (Vector& sum : sums) sum = zero();
    for (std::ptrdiff_t p = 0; p < pixels; ++p) {
      const Vector factor = load(dy + p * kGroup + c);
      SKYSHARP_UNROLL for (int tap = 0; tap < 9; ++tap) {
        sums[tap] =
            hn::MulAdd(factor, load(x[tap / 3] + (p + tap % 3 - 1) * kGroup + c), sums[tap]);
      }
    }
    SKYSHARP_UNROLL for (int tap = 0; tap < 9; ++tap) {
      store(load(&gradient[tap][c]) + sums[tap], &gradient[tap][c]);
    }
  }
}

HWY_INLINE Vector finish(Vector sum, const Epilogue& epilogue, int channel) {
  if (epilogue.bias != nullptr) sum += load(epilogue.bias + channel);
  return epilogue.relu ? hn::Max(sum, zero()) : sum;
}

inline void sum_of_four(const std::array<Source, 4>& x, float scale, const Epilogue& epilogue,
                        int channels, Target y, int pixels) {
  const auto [x0, x1, x2, x3] = x;
  const Epilogue last_steps = epilogue;
  // The last vector overlaps the one before, since the pixels that follow may be written already.
  for (int p = 0; p < pixels; ++p) {
    for (int next = 0; next < channels; next += kLanes) {
      const int c = std::min(next, channels - kLanes);
      const Vector sum = (load(x0[p] + c) + load(x1[p] + c)) + (load(x2[p] + c) + load(x3[p] + c));
      store(finish(sum * splat(scale), last_steps, c), y[p] + c);
    }
  }
}

inline void scaled_sum(Source x0, Source x1, float scale, int channels, Target y, int pixels) {
  for (int p = 0; p < pixels; ++p) {
    int c = 0;
    for (; c + kLanes <= channels; c += kLanes) {
      store(hn::MulAdd(load(x1[p] + c), splat(scale), load(x0[p] + c)), y[p] + c);
    }
    for (; c < channels; ++c) y[p][c] = x0[p][c] + scale * x1[p][c];
  }
}

}  // namespace skysharp::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
