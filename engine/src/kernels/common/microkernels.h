// The microkernels: the innermost loops, which run on one thread. Each is written once, in a
// micro_*.h of its operation's folder, and kernels/isa/ compiles them for each instruction set.
// They check nothing, and no extent is zero.
//
// Those files include this header, so it may define no function; see simd/vector.h.
#pragma once

#include <cstdint>
#include <limits>

#include "simd/isa.h"

namespace mxnet::core::micro {

using Index = std::int64_t;

/// One core of a Xeon reads so many distant runs of memory half as fast again as it reads one.
constexpr int kStreams = 16;

/// Affine quantization to uint8: a value is (byte - zero_point) * scale. A `scale` of 0 means that
/// the values are held as float32.
struct QuantParams {
  float scale;
  float zero_point;
};

/// A NaN passes.
struct Bounds {
  float low;
  float high;
};

constexpr Bounds kUnbounded = {-std::numeric_limits<float>::infinity(),
                               std::numeric_limits<float>::infinity()};

constexpr float kLowest = std::numeric_limits<float>::lowest();

/// Of (in * scale + mask) * inverse_temperature, for one row, which may be empty.
struct Softmax {
  Index count;
  const float* in;
  float* out;  ///< It may be `in`.
  float inverse_temperature;
  bool log;
  float scale = 1;
  const float* mask = nullptr;
};

struct MeanVariance {
  float mean;
  double variance;
};

/// Rows that start `row` elements apart.
struct Source {
  const void* data;
  Index row;
  QuantParams quant;
};

struct Target {
  void* data;
  Index row;
  QuantParams quant;
};

struct Rescaling;

/// One panel of c = a * b. The factors are read in words of 4 bytes: a float, or as many integers
/// as Kernels::integers says. Each row of `a` is several runs of `depth` words.
struct Product {
  Index rows = 0;
  Index columns = 0;  ///< At most Kernels::panel.
  const char* a = nullptr;
  Index a_row = 0;  ///< In bytes, as are all of a's and b's.
  /// In place of `a_row`, where each row starts. It may be null.
  const Index* starts = nullptr;
  Index a_step = 0;
  const Index* runs = nullptr;
  Index run_count = 0;
  Index depth = 0;
  /// A row of whole vectors for each word of a row of `a`.
  const char* b = nullptr;
  Index b_row = 0;
  /// Floats, or whole vectors of 32-bit sums.
  void* c = nullptr;
  Index c_row = 0;
  /// What the next product will read, to be fetched meanwhile.
  const char* ahead = nullptr;
  Index ahead_bytes = 0;
  // For floats only. The pointers may be null, and the addend may be `c`.
  const float* bias = nullptr;
  const float* addend = nullptr;
  Index addend_row = 0;
  Bounds bounds = kUnbounded;
  const float* row_bias = nullptr;  ///< In place of `bias`. A sparse product takes none.
  /// For ShortSums only: 1, 2 or 4, which divides `depth`.
  Index group = 1;
  // Only for IntegerKernels that `rescale`.
  /// In place of `c`. It has one grid, and its own rows, columns and sums are not read.
  const Rescaling* rescaling = nullptr;
  const Index* places = nullptr;  ///< Which of its rows each row is, unless they are in order.
  Index b_gap = 0;                ///< What is skipped of `b` after each run.
  /// What the sums of each column start from. Only a kernel that has signed data sets and reads it.
  const char* first_sums = nullptr;
};

/// The panels of a sparse product. Fewer could not keep the processor busy.
constexpr int kLeastSparsePanels = 4;
constexpr int kMostSparsePanels = 6;

/// out = (sum - zero * total) * step * scale + bias + addend, for one panel.
struct Rescaling {
  Index rows;
  Index columns;
  const std::int32_t* sums;  ///< In rows of Kernels::panel.
  /// That of the data, unless each row has its own.
  QuantParams quant;
  const QuantParams* row_quants;
  // For each column.
  const float* totals;
  const float* scales;
  const float* bias;
  Source addend;  ///< Its data may be null.
  Bounds bounds;
  Target out;
};

/// out = a * transpose(b), for a few rows, on a `b` that is not packed.
struct Dots {
  Index rows;
  Index columns;
  Index depth;
  const float* a;
  const float* b;
  float* out;
  Index out_row;
};

/// out = the sum of factors[i] times row places[i] of a panel.
struct Picks {
  Index count;
  const Index* places;  ///< With kPicksAhead more after the last.
  const float* factors;
  const float* b;
  Index columns;
  float* out;
};

constexpr Index kPicksAhead = 32;

/// out = (in - mean) * scale + shift, with those three for each column, or all null.
struct Map {
  Index rows;
  Index columns;
  Source in;
  const float* mean;
  const float* scale;
  const float* shift;
  Bounds bounds;
  Target out;
};

/// How a window moves along a row of pixels.
struct Slide {
  Index in;
  Index out;
  Index kernel;
  Index stride;
  Index pad;
};

/// One row of results, from the rows of the windows that are not padding. The channels come last.
struct Windows {
  Source in;
  Index height;
  Slide across;
  Index channels;
  Bounds bounds;
  Target out;
};

/// One row-major image, for strides across of 1 and 2.
struct Plane {
  const float* in;
  Slide down;
  Slide across;
  const float* factors;  ///< Of each window's sum. Null for the maximum.
  /// Scratch: `pitch` strides for each row of the result, and one more window. Its padding has been
  /// filled with the value that changes no result.
  float* columns;
  float* results;  ///< Scratch: `pitch` floats for each row of the result.
  Index pitch;
  float* out;
};

/// The gradients of a depthwise layer, for some pixels of its data that the same taps read.
struct TapGradients {
  struct Tap {
    const float* grad_out;  ///< Of pixels that lie side by side.
    const float* weights;
    float* grad_weights;  ///< It is added to.
  };

  Index pixels;
  Index channels;
  Index step;  ///< From one pixel of the data to the next.
  const float* data;
  float* grad_data;
  const Tap* taps;
  Index count;  ///< It may be zero.
};

/// The 3 x 3 convolution by Winograd's F(size x size, 3 x 3), whose patches have size + 2 a side.
struct Winograd {
  /// From the patch's pixels to its points, which lie `step` floats apart.
  void (*read)(const float* const* pixels, Index channels, float* points, Index step);
  /// To the tile's pixels, by their offsets in `out` and `addend`. A negative one is left out.
  void (*write)(const float* points, Index step, Index filters, const Index* pixels,
                const float* bias, const float* addend, Bounds bounds, float* out);
};

/// F(2 x 2) in integers, which is exact. Its weights are four times too large, to be whole.
struct IntegerWinograd {
  /// `channels` is a multiple of Kernels::panel.
  void (*read)(const std::uint8_t* const* pixels, Index channels, std::int16_t* points, Index step);
  /// To the sums of tiles that lie side by side. Points and sums are in rows of Kernels::panel.
  void (*write)(const std::int32_t* points, Index step, Index tiles, std::int32_t* upper,
                std::int32_t* lower);
};

/// F(2 x 2) interpolates at 0, 1, -1 and infinity. F(4 x 4) has these two and their negatives in
/// place of 1 and -1, which lose fewer digits than the usual 1 and 2.
constexpr float kNearPoint = 0.625F;
constexpr float kFarPoint = 1.5F;

/// What a Product needs on AMX. It runs between `start` and `stop`, on one run and no `starts`.
struct TileUnit {
  void (*start)();
  void (*stop)();
  /// Copies the runs of each row of `a` to lie end to end.
  void (*gather)(const Product& work, char* out, Index out_row);
};

/// Without VNNI, bytes are multiplied into 16 bits, and a `group` of words is summed there. That is
/// exact while the data is small, as it mostly is. The other groups are then put right.
struct ShortSums {
  struct Large {
    const char* a;
    std::int32_t row;
    std::int32_t word;  ///< Counted through all runs.
    std::int16_t zero;
  };

  /// A copy of `a` less the zeros of its rows, as one run. Each row needs 8 spare words,
  /// of which one is before it.
  struct Centred {
    const QuantParams* quants;
    Index quant_step;  ///< 0 if the rows share a grid.
    char* a;
    Index a_row;
  };

  /// Whether the product reads such a copy, and weights that are 128 too large.
  bool centres;
  /// Makes the copy, if any. It lists the groups that might overflow, by rows, and returns the end.
  Large* (*find)(const Product& work, const Centred& copy, Large* list);
  /// After the product, whose first row has the number `top` in the list. It returns the rest.
  const Large* (*mend)(const Product& work, Index top, const Large* list, const Large* end);
};

struct IntegerKernels {
  static constexpr Index kMostRows = 32;

  simd::Isa isa;
  /// In a word: 4 unsigned bytes of `a` and signed ones of `b`, or 2 of 16 bits. The second is for
  /// processors without VNNI.
  Index per_word;
  Index most_rows;  ///< Of a Product.
  Index side;       ///< It reads rows and words in multiples of this.
  Index pace;       ///< The words that it sums while a product of floats sums one.
  void (*product)(const Product& work);
  const TileUnit* unit = nullptr;  ///< AMX has one.
  const ShortSums* short_sums = nullptr;
  const IntegerWinograd* winograd = nullptr;
  /// Those with ShortSums, where they are faster.
  const IntegerKernels* for_small_data = nullptr;
  const IntegerKernels* for_centred_data = nullptr;
  bool rescale = false;  ///< Whether a Product may have a Rescaling.
};

constexpr Index kPhiloxGroup = 32;

struct Kernels {
  Index lanes;
  Index panel;  ///< The most columns of a Product.

  void (*product)(const Product& work);
  IntegerKernels integers;
  void (*rescale)(const Rescaling& work);
  void (*dots)(const Dots& work);
  void (*picks)(const Picks& work);
  void (*map)(const Map& work);
  void (*widen)(const std::uint8_t* in, Index count, std::int16_t* out);
  Bounds (*range)(const float* in, Index count);
  MeanVariance (*mean_variance)(const float* in, Index count);
  /// `in` has this many rows and columns.
  void (*transpose)(Index rows, Index columns, const float* in, Index in_row, float* out,
                    Index out_row);
  /// Of numbers that are not positive. It is zero where it would be subnormal.
  void (*exponentials)(const float* in, Index count, float* out);
  void (*gelu)(const float* in, Index count, float* out);
  void (*softmax)(const Softmax& work);
  /// For kernels 3, 5 and 7 wide, and strides of 1 and 2. The weights are (height, kernel,
  /// channels).
  void (*depthwise)(const Windows& work, const float* weights, const float* bias);
  void (*tap_gradients)(const TapGradients& work);
  /// The maximum if `factors` is null, and otherwise the sum times the factor of each window.
  void (*pool)(const Windows& work, const float* factors);
  void (*pool_plane)(const Plane& work);
  /// For each row, the sum of its squares times the weights of their columns.
  void (*weighted_squares)(Index rows, Index columns, const float* in, const float* weights,
                           float* out);
  Winograd winograd2;
  Winograd winograd4;
  /// Words [first, first + count) of Philox4x32-10 under the key `seed`, and the rest of the last
  /// group of kPhiloxGroup. `first` is a multiple of 4.
  void (*philox)(std::uint64_t seed, Index first, Index count, std::uint32_t* out);
  /// It skips the zeros of `a`, and gives the sums that `product` gives. The words of a run are
  /// adjacent, and `b` is several whole panels. `carried` has room for the result. It may be null.
  void (*sparse_product)(const Product& work, Index panel_bytes, float* carried) = nullptr;
};

/// Those for simd::isa().
const Kernels& kernels();

/// The bytes of cache that one core has to itself, roughly.
Index cache_bytes();

// Each is defined in its file of kernels/isa/, on the architectures that have it.
Kernels portable();
Kernels neon();
IntegerKernels neon_dot();
Kernels avx2();
const IntegerKernels* short_sums(bool centres);
const IntegerWinograd* integer_winograd();
Kernels avx512();
IntegerKernels avx2_vnni();
IntegerKernels avx512_vnni();
IntegerKernels amx();

}  // namespace mxnet::core::micro
