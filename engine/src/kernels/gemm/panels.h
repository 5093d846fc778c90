// Packed weights for micro::Product: panels of filters, each a few vectors wide.
#pragma once

#include "kernels/stage/stage.h"

namespace mxnet::core::kernels {

/// Splits columns into panels of nearly equal width.
class Panels {
 public:
  explicit Panels(Index columns)
      : columns_(columns),
        lanes_(micro::kernels().lanes),
        count_(ceil_div(columns, micro::kernels().panel)) {}

  Index count() const { return count_; }
  Index first(Index panel) const { return ceil_div(columns_, lanes_) * panel / count_ * lanes_; }
  /// In columns, rounded up to whole vectors.
  Index width(Index panel) const { return first(panel + 1) - first(panel); }
  Index whole_width() const { return first(count_); }
  Index columns(Index panel) const { return std::min(width(panel), columns_ - first(panel)); }

  /// Lets threads split the stage by panel.
  void share_out(Stage& stage) const {
    stage.most_shares = count_;
    stage.share_unit = lanes_;
  }
  Range of(const Part& part) const { return even_part({0, count_}, part.share, part.shares); }

 private:
  Index columns_;
  Index lanes_;
  Index count_;
};

/// Weights of the shape (filters, channels, taps).
struct Filters {
  Index count;
  Index channels;
  Index taps;
  bool transposed_weights = false;  ///< As Fusion::transposed_weights.
};

/// The first number of a Packing's form. oneDNN's are positive.
enum Form : Index {
  kFloatPanels = -1,
  kIntegerPanels = -2,
  kWinograd = -3,
  kDepthwise = -4,
  kBfloat16Panels = -5,
  kGroups = -6,
  kVolume = -7,
  kPhases = -8,
  kRecurrent = -9,
  kTaps = -10,
};

/// One panel, as (taps, channels, width).
void pack_panel(const Filters& filters, Index panel, const float* weights, float* out);

Packing float_panels(const Filters& filters);

/// How a product with float32 sums holds its factors: as they are, or rounded to bfloat16.
class FloatFactors {
 public:
  explicit FloatFactors(bool bfloat16) : narrow_(bfloat16 ? micro::kernels().bfloat16 : nullptr) {}

  /// Null for float32.
  const micro::Bfloat16Kernels* narrow() const { return narrow_; }
  Index words(Index values) const { return narrow_ != nullptr ? ceil_div(values, 2) : values; }
  void multiply(const micro::Product& work) const {
    (narrow_ != nullptr ? narrow_->product : micro::kernels().product)(work);
  }

 private:
  const micro::Bfloat16Kernels* narrow_;
};

/// As `float_panels`, with the channels of each tap padded to whole words.
Packing bfloat16_panels(const Filters& filters);

/// Symmetric per-channel int8: weight = largest * integer / 127, where `largest` is the filter's
/// largest magnitude.
float largest_size(const float* filter, Index count);
std::int8_t weight_integer(float weight, float largest);
inline float weight_of(std::int8_t integer, float largest) {
  return largest * (static_cast<float>(integer) / 127);
}

/// Packed int8 weights, followed by each filter's sum, scale and largest magnitude.
struct IntegerPanels {
  /// The taps of a run are contiguous, and each run is padded to whole words.
  IntegerPanels(const Filters& all, Index runs, const micro::IntegerKernels& readers);

  /// For micro::IntegerWinograd, with a run for each of its points.
  static IntegerPanels in_points(const Filters& all);

  Packing packing() const;

  bool centres() const { return kernels->short_sums != nullptr && kernels->short_sums->centres; }
  /// The length of the reduction dimension, zero-padded to a whole AMX tile.
  Index words() const;
  // Offsets into the packed buffer, in floats.
  Index totals() const { return Panels(filters.count).whole_width() * words(); }
  Index scales() const { return totals() + filters.count; }
  Index largest() const { return scales() + filters.count; }

  Filters filters;
  Index run_count;
  Index depth;
  const micro::IntegerKernels* kernels;
  bool has_points = false;
};

}  // namespace mxnet::core::kernels
