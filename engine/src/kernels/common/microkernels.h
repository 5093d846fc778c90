// The microkernels: the innermost loops, which run on one thread. Each is written once, in a
// micro_*.h of its operation's folder, and kernels/isa/ compiles them for each instruction set.
// They check nothing, and no extent is zero.
//
// Those files include this header, so it may define no function; see simd/vector.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "simd/isa.h"

namespace mxnet::core::micro {

using Index = std::int64_t;

/// Concurrent read streams. A Xeon core reads this many about 1.5 times as fast as a single one.
constexpr int kStreams = 16;

/// Affine quantization to uint8: a value is (byte - zero_point) * scale. A `scale` of 0 means that
/// the values are held as float32.
struct QuantParams {
  float scale;
  float zero_point;
};

/// Stands for values that are held as bfloat16, which needs Kernels::bfloat16.
constexpr QuantParams kBfloat16 = {-1, 0};

/// Clamping bounds. A NaN passes through.
struct Bounds {
  float low;
  float high;
};

constexpr Bounds kUnbounded = {-std::numeric_limits<float>::infinity(),
                               std::numeric_limits<float>::infinity()};

constexpr float kLowest = std::numeric_limits<float>::lowest();

/// Softmax of (in * scale + mask) * inverse_temperature, over one row, which may be empty.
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

/// A matrix with a row stride of `row` elements.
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

/// The arguments of the GEMM microkernel: c = a * b, for one panel (a block of columns) of `b`. The
/// reduction dimension is counted in 4-byte "words": one float, or IntegerKernels::per_word
/// integers. A row of `a` is `run_count` "runs" of `depth` words, at the byte offsets in `runs`, so
/// that a convolution can read its windows without im2col.
struct Product {
  Index rows = 0;
  Index columns = 0;  ///< At most Kernels::panel.
  const char* a = nullptr;
  Index a_row = 0;  ///< Row stride. All strides and offsets of `a` and `b` are in bytes.
  /// An optional table of row offsets, which replaces `a_row`.
  const Index* starts = nullptr;
  Index a_step = 0;
  const Index* runs = nullptr;
  Index run_count = 0;
  Index depth = 0;
  /// Packed: one row, padded to whole vectors, for each word of the reduction dimension.
  const char* b = nullptr;
  Index b_row = 0;
  /// Floats, or int32 accumulators padded to whole vectors.
  void* c = nullptr;
  Index c_row = 0;
  /// Memory to prefetch for the next call.
  const char* ahead = nullptr;
  Index ahead_bytes = 0;
  // The float epilogue. The pointers may be null, and the addend may be `c`.
  const float* bias = nullptr;
  const float* addend = nullptr;
  Index addend_row = 0;
  Bounds bounds = kUnbounded;
  const float* row_bias = nullptr;  ///< Replaces `bias`. Not supported by `sparse_product`.
  bool rounds = false;              ///< Whether `c` is bfloat16. Only for Bfloat16Kernels.
  /// For ShortSums only: 1, 2 or 4, which divides `depth`.
  Index group = 1;
  // Only for IntegerKernels that `rescale`.
  /// A fused epilogue that replaces `c`. It ignores `rows`, `columns`, `sums` and `row_quants`.
  const Rescaling* rescaling = nullptr;
  /// The output row for each row of `a`. Null if they are in order.
  const Index* places = nullptr;
  Index b_gap = 0;  ///< Bytes of `b` to skip after each run.
  /// Initial accumulators per column. Set and read only by kernels that need `a` as signed bytes.
  const char* first_sums = nullptr;
};

/// Panels per sparse product. Fewer would give too few independent accumulators.
constexpr int kLeastSparsePanels = 4;
constexpr int kMostSparsePanels = 6;

/// The int8 epilogue for one panel:
/// out = (sum - zero_point * total) * quant.scale * scale + bias + addend.
struct Rescaling {
  Index rows;
  Index columns;
  const std::int32_t* sums;  ///< With a row stride of Kernels::panel.
  /// The input's scale and zero point, unless `row_quants` gives them per row.
  QuantParams quant;
  const QuantParams* row_quants;
  // Per column: the sum of its int8 weights, their scale, and the bias.
  const float* totals;
  const float* scales;
  const float* bias;
  Source addend;  ///< Its data may be null.
  Bounds bounds;
  Target out;
};

/// out = a * transpose(b), for a few rows, on a `b` that is not packed.
struct DotProducts {
  Index rows;
  Index columns;
  Index depth;
  const float* a;
  const float* b;
  float* out;
  Index out_row;
};

/// A matrix-vector product on the nonzero inputs: out = the sum of factors[i] * b[places[i], :].
struct SparseGemv {
  Index count;
  const Index* places;  ///< Padded with kPicksAhead entries, for prefetching.
  const float* factors;
  const float* b;
  Index columns;
  float* out;
};

constexpr Index kSparseGemvPrefetch = 32;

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

/// One step of a Chain. The second operand is `scalar`, or Chain::in[operand] if that is not 0.
struct Instruction {
  /// Up to kDivide, the values match those of Binary.
  enum Code { kAdd, kSubtract, kMultiply, kDivide, kClamp };

  Code code;
  float scalar = 0;
  std::size_t operand = 0;
  Bounds bounds = kUnbounded;  ///< For kClamp.
};

/// Applies the instructions in turn to in[0], which stays in registers until the last.
struct Chain {
  Index count;
  const Instruction* first;
  const Instruction* end;
  const float* const* in;
  void* out;  ///< It may be an input.
  QuantParams quant;
};

/// How a window moves along a row of pixels.
struct WindowAxis {
  Index in;
  Index out;
  Index kernel;
  Index stride;
  Index pad;
};

/// One NHWC output row of a sliding window. `in` has only the `height` rows that are not padding.
struct Windows {
  Source in;
  Index height;
  WindowAxis across;
  Index channels;
  Bounds bounds;
  Target out;
};

/// Pooling of one channel of an NCHW image, with a horizontal stride of 1 or 2.
struct Plane {
  const float* in;
  WindowAxis down;
  WindowAxis across;
  const float* factors;  ///< Multiplies each window's sum. Null for max pooling.
  /// Scratch: `pitch` * stride floats per output row, plus one window. The caller fills the padding
  /// with the identity of the reduction.
  float* columns;
  float* results;  ///< Scratch: `pitch` floats for each row of the result.
  Index pitch;
  float* out;
};

/// The backward pass of a depthwise convolution, for input pixels that the same kernel taps read.
struct TapGradients {
  struct Tap {
    const float* grad_out;  ///< For consecutive output pixels.
    const float* weights;
    float* grad_weights;  ///< Accumulated into.
  };

  Index pixels;
  Index channels;
  Index step;  ///< From one pixel of the data to the next.
  const float* data;
  float* grad_data;
  const Tap* taps;
  Index count;  ///< It may be zero.
};

/// The transforms of Winograd's F(size x size, 3 x 3). An input patch is size + 2 pixels square,
/// and its "points" are its elements in the Winograd domain.
struct Winograd {
  /// The input transform. The points are written `step` floats apart.
  void (*read)(const float* const* pixels, Index channels, float* points, Index step);
  /// The output transform and epilogue. `pixels` has offsets into `out` and `addend`; a negative
  /// one is skipped.
  void (*write)(const float* points, Index step, Index filters, const Index* pixels,
                const float* bias, const float* addend, Bounds bounds, float* out);
};

/// Winograd's F(2 x 2, 3 x 3) in exact integers. The weights are scaled by 4 to make them integral.
struct IntegerWinograd {
  /// `channels` is a multiple of Kernels::panel.
  void (*read)(const std::uint8_t* const* pixels, Index channels, std::int16_t* points, Index step);
  /// The output transform of adjacent tiles, into two rows of accumulators. Each point and pixel
  /// has a stride of Kernels::panel.
  void (*write)(const std::int32_t* points, Index step, Index tiles, std::int32_t* upper,
                std::int32_t* lower);
};

/// Interpolation points. F(2 x 2) uses 0, 1, -1 and infinity. F(4 x 4) replaces 1 and -1 with these
/// two and their negatives, which give less rounding error than the usual 1 and 2.
constexpr float kNearPoint = 0.625F;
constexpr float kFarPoint = 1.5F;

/// AMX support. A Product must run between `start` and `stop`, with a single run and no `starts`.
struct TileUnit {
  void (*start)();
  void (*stop)();
  /// Copies each row of `a` so that its runs are contiguous (im2col).
  void (*gather)(const Product& work, char* out, Index out_row);
};

/// Int8 GEMM without VNNI, accumulating each `group` of words in 16 bits. That is exact while the
/// activations are small, as they mostly are. Groups that may saturate or overflow ("large" ones)
/// are corrected afterwards.
struct ShortSums {
  struct LargeGroup {
    const char* a;
    std::int32_t row;
    std::int32_t word;  ///< Counted across all runs.
    std::int16_t zero;
  };

  /// A contiguous copy of `a` with each row's zero point subtracted. Each row needs 8 spare words,
  /// one of them before its start.
  struct Centred {
    const QuantParams* quants;
    Index quant_step;  ///< 0 if all rows share one scale and zero point.
    char* a;
    Index a_row;
  };

  /// Whether the product reads a Centred copy, and unsigned weights that are offset by 128.
  bool centres;
  /// Makes the copy, if any, and lists the large groups in row order. Returns the end of the list.
  LargeGroup* (*find)(const Product& work, const Centred& copy, LargeGroup* list);
  /// Corrects the accumulators of a product whose first row is `top`. Returns the rest of the list.
  const LargeGroup* (*correct)(const Product& work, Index top, const LargeGroup* list,
                               const LargeGroup* end);
};

struct IntegerKernels {
  static constexpr Index kMostRows = 32;

  simd::Isa isa;
  /// Integers per word: 4 (uint8 `a`, int8 `b`), or 2 (int16) on processors without VNNI.
  Index per_word;
  Index most_rows;       ///< The most rows of a Product.
  Index side;            ///< Rows and words are read in multiples of this.
  Index relative_speed;  ///< Throughput in words, relative to the float kernel.
  void (*product)(const Product& work);
  const TileUnit* unit = nullptr;  ///< Only for AMX.
  const ShortSums* short_sums = nullptr;
  const IntegerWinograd* winograd = nullptr;
  /// Variants with ShortSums, where those are faster.
  const IntegerKernels* for_small_data = nullptr;
  const IntegerKernels* for_centred_data = nullptr;
  bool rescale = false;  ///< Whether a Product may have a Rescaling.
};

/// Products of bfloat16 values, with float32 sums. A word is two values.
struct Bfloat16Kernels {
  void (*product)(const Product& work);
  /// Rounds a matrix to bfloat16, and pads each row with a zero to whole words. `out_row` is in
  /// words.
  void (*narrow)(Index rows, Index columns, const float* in, Index in_row, float* out,
                 Index out_row);
  /// Rounds a panel of `b`, and interleaves each two of its rows. An odd last row gets zeros. The
  /// width is whole vectors, and `out` may be `in`.
  void (*pair_rows)(Index rows, Index width, const float* in, float* out);
};

constexpr Index kPhiloxGroup = 32;

struct Kernels {
  Index lanes;
  Index panel;  ///< The most columns of a Product.

  void (*product)(const Product& work);
  IntegerKernels integers;
  void (*rescale)(const Rescaling& work);
  void (*dot_products)(const DotProducts& work);
  void (*sparse_gemv_rows)(const SparseGemv& work);
  void (*map)(const Map& work);
  void (*chain)(const Chain& work);
  void (*widen)(const std::uint8_t* in, Index count, std::int16_t* out);
  Bounds (*range)(const float* in, Index count);
  MeanVariance (*mean_variance)(const float* in, Index count);
  /// `in` has this many rows and columns.
  void (*transpose)(Index rows, Index columns, const float* in, Index in_row, float* out,
                    Index out_row);
  /// exp(x) for x <= 0. Subnormal results are flushed to zero.
  void (*exponentials)(const float* in, Index count, float* out);
  void (*gelu)(const float* in, Index count, float* out);
  void (*sigmoid)(const float* in, Index count, float* out);
  void (*tanh)(const float* in, Index count, float* out);
  /// above * x for x > 0, and otherwise below * (e^x - 1).
  void (*elu)(const float* in, Index count, float above, float below, float* out);
  void (*softplus)(const float* in, Index count, float* out);
  void (*softmax)(const Softmax& work);
  /// For kernels 3, 5 and 7 wide, and strides of 1 and 2. Each group has `group` channels and as
  /// many filters. If that is more than 1, it divides `lanes` and the kernel is 3 wide. The weights
  /// are (group, height, kernel, filters), and the `group` parts are `part` floats apart.
  void (*depthwise)(const Windows& work, Index group, const float* weights, Index part,
                    const float* bias);
  void (*tap_gradients)(const TapGradients& work);
  /// Max pooling if `factors` is null, and otherwise each window's sum times its factor.
  void (*pool)(const Windows& work, const float* factors);
  void (*pool_plane)(const Plane& work);
  /// For each row, the sum of in[column]^2 * weights[column].
  void (*weighted_squares)(Index rows, Index columns, const float* in, const float* weights,
                           float* out);
  Winograd winograd2;
  Winograd winograd4;
  /// Words [first, first + count) of Philox4x32-10 under the key `seed`, and the rest of the last
  /// group of kPhiloxGroup. `first` is a multiple of 4.
  void (*philox)(std::uint64_t seed, Index first, Index count, std::uint32_t* out);
  std::uint64_t (*hash)(const void* data, Index bytes);
  /// As `product`, with the same results, but skips the zeros of `a`. Runs must be contiguous, and
  /// `b` is several whole panels. `carried` is scratch of the result's size. Null on instruction
  /// sets that lack this kernel.
  void (*sparse_product)(const Product& work, Index panel_bytes, float* carried) = nullptr;
  const Bfloat16Kernels* bfloat16 = nullptr;  ///< Null on instruction sets without that type.
};

/// The kernel table for simd::isa().
const Kernels& kernels();

/// The approximate size of one core's private (L2) cache.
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
/// Adds `bfloat16` if the compiler has it, and lets `map`, `chain` and `depthwise` take kBfloat16.
void add_avx512_bf16(Kernels& table);
IntegerKernels amx();

}  // namespace mxnet::core::micro
