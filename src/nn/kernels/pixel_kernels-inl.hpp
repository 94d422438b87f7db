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

HWY_INLINE Vector sigmoid(Vector x) {
  return splat(1) / (splat(1) + hn::Exp(Tag(), hn::Min(hn::Neg(x), splat(80))));
}

/// Calls `action` with a function that activates the lanes from `c` on of one pixel.
template <class Action>
HWY_INLINE void with_activation(const Affine& affine, int c, Action action) {
  const Vector scale = load(&affine.scale[c]);
  const Vector shift = load(&affine.shift[c]);
  const auto normalised = [&](const float* x)
                              HWY_ATTR { return hn::MulAdd(load(x + c), scale, shift); };
  if (affine.swish) {
    action([&](const float* x) HWY_ATTR { return normalised(x) * sigmoid(normalised(x)); });
  } else {
    action([&](const float* x) HWY_ATTR { return hn::Max(normalised(x), zero()); });
  }
}

inline void activate(Source x, const Affine& affine, Target y, int pixels) {
  for (int c = 0, channels = affine.channels; c < channels; c += kLanes) {
    with_activation(affine, c, [&](auto activated) HWY_ATTR {
      for (int p = 0; p < pixels; ++p) store_first(channels - c, activated(x[p]), y[p] + c);
    });
  }
}

inline void activate_and_pool(Source upper, Source lower, const Affine& affine, Target y,
                              int pixels) {
  for (int c = 0, channels = affine.channels; c < channels; c += kLanes) {
    with_activation(affine, c, [&](auto activated) HWY_ATTR {
      for (std::ptrdiff_t p = 0; p < pixels; ++p) {
        const Vector sum = (activated(upper[2 * p]) + activated(upper[2 * p + 1])) +
                           (activated(lower[2 * p]) + activated(lower[2 * p + 1]));
        store_first(channels - c, sum * splat(0.25F), y[p] + c);
      }
    });
  }
}

HWY_INLINE Vector swish_slope(Vector z) {
  const Vector gate = sigmoid(z);
  return gate * hn::MulAdd(z, splat(1) - gate, splat(1));
}

inline void activate_backward(Source x, const Affine& affine, Source dy, Target dx, Sums& sums,
                              int pixels) {
  const bool swish = affine.swish;
  for (int c = 0; c < affine.channels; c += kLanes) {
    const Vector scale = load(&affine.scale[c]);
    const Vector shift = load(&affine.shift[c]);
    Vector plain = zero();
    Vector times_x = zero();
    for (int p = 0; p < pixels; ++p) {
      const Vector input = load(x[p] + c);
      const Vector z = hn::MulAdd(input, scale, shift);
      const Vector dz = swish ? swish_slope(z) * load(dy[p] + c)
                              : hn::IfThenElseZero(z > zero(), load(dy[p] + c));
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

HWY_INLINE Vector finish(Vector sum, const Epilogue& epilogue, int channel) {
  if (epilogue.bias != nullptr) sum += load(epilogue.bias + channel);
  return epilogue.relu ? hn::Max(sum, zero()) : sum;
}

inline void sum_of_four(const std::array<Source, 4>& x, float scale, const Epilogue& epilogue,
                        int channels, Target y, int pixels) {
  const auto [x0, x1, x2, x3] = x;
  const Vector floor = splat(epilogue.relu ? 0 : hwy::LowestValue<float>());
  for (int c = 0; c < channels; c += kLanes) {
    const Vector bias =
        epilogue.bias != nullptr ? load_first(channels - c, epilogue.bias + c) : zero();
    for (int p = 0; p < pixels; ++p) {
      const Vector sum = (load(x0[p] + c) + load(x1[p] + c)) + (load(x2[p] + c) + load(x3[p] + c));
      store_first(channels - c, hn::Max(hn::MulAdd(sum, splat(scale), bias), floor), y[p] + c);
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
