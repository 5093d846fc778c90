// Int8 GEMM on AMX's eight tile registers: four for accumulators, and two each for `a` and `b`.
#include "kernels/common/micro_io.h"
#include "simd/avx512.h"

namespace mxnet::core::micro {

#if defined(__linux__) && (defined(__AMX_INT8__) || defined(__AMXINT8__))
namespace {

constexpr Index kSide = 16, kBytes = 4 * kSide;

void start() {
  struct alignas(64) Configuration {
    std::uint8_t palette[16];
    std::uint16_t row_bytes[16];
    std::uint8_t rows[16];
  };
  static constexpr Configuration kWholeTiles = {
      {1},
      {kBytes, kBytes, kBytes, kBytes, kBytes, kBytes, kBytes, kBytes},
      {kSide, kSide, kSide, kSide, kSide, kSide, kSide, kSide}};
  _tile_loadconfig(&kWholeTiles);
}

void stop() { _tile_release(); }

void gather(const Product& work, char* out, Index out_row) {
  const Index depth = work.depth, whole = depth / kSide * kBytes;
  const __mmask16 rest = Floats::first(depth % kSide);
  for (Index i = 0; i < work.rows; ++i) {
    const char* row = row_of<Floats>(work, i);
    char* to = out + i * out_row;
    for (Index run = 0; run < work.run_count; ++run, to += depth * 4) {
      const char* from = row + work.runs[run];
      for (Index at = 0; at < whole; at += kBytes)
        _mm512_storeu_si512(to + at, _mm512_loadu_si512(from + at));
      if (rest != 0)
        _mm512_mask_storeu_epi32(to + whole, rest, _mm512_maskz_loadu_epi32(rest, from + whole));
    }
  }
}

/// Uses up to 2 x 2 accumulator tiles. Each step prefetches `lines` cache lines from `ahead`.
template <bool kTall, bool kWide>
void multiply_tiles(const Product& work, Index left, const char*& ahead, Index lines) {
  const Index a_row = work.a_row, b_row = work.b_row, c_row = work.c_row * 4;
  const char *a = work.a, *b = work.b + left * 4;
  _tile_zero(0);
  if constexpr (kWide) _tile_zero(1);
  if constexpr (kTall) _tile_zero(2);
  if constexpr (kTall && kWide) _tile_zero(3);
  for (const char* const end = a + work.depth * 4; a != end; a += kBytes, b += kSide * b_row) {
    _tile_loadd(4, a, a_row);
    _tile_loadd(6, b, b_row);
    _tile_dpbusd(0, 4, 6);
    if constexpr (kWide) {
      _tile_loadd(7, b + kBytes, b_row);
      _tile_dpbusd(1, 4, 7);
    }
    if constexpr (kTall) {
      _tile_loadd(5, a + kSide * a_row, a_row);
      _tile_dpbusd(2, 5, 6);
      if constexpr (kWide) _tile_dpbusd(3, 5, 7);
    }
    for (Index line = 0; line < lines; ++line, ahead += 64) Floats::prefetch_l2(ahead);
  }
  char* c = static_cast<char*>(work.c) + left * 4;
  _tile_stored(0, c, c_row);
  if constexpr (kWide) _tile_stored(1, c + kBytes, c_row);
  if constexpr (kTall) _tile_stored(2, c + kSide * c_row, c_row);
  if constexpr (kTall && kWide) _tile_stored(3, c + kSide * c_row + kBytes, c_row);
}

void multiply(const Product& work) {
  const Index steps = (work.columns + 2 * kSide - 1) / (2 * kSide) * work.depth / kSide;
  const Index lines = work.ahead_bytes / (64 * steps);
  const char* ahead = work.ahead;
  with_count<2>((work.rows + kSide - 1) / kSide, [&](auto down) {
    for (Index left = 0; left < work.columns; left += 2 * kSide) {
      with_count<2>((work.columns - left + kSide - 1) / kSide, [&](auto across) {
        multiply_tiles<decltype(down)::kIs == 2, decltype(across)::kIs == 2>(work, left, ahead,
                                                                             lines);
      });
    }
  });
}

}  // namespace

IntegerKernels amx() {
  static constexpr TileUnit kUnit = {start, stop, gather};
  return {Isa::kAmx, 4, 2 * kSide, kSide, 4, multiply, &kUnit};
}
#else
// The compiler lacks AMX, or the system is not Linux, the only one where this code has run.
IntegerKernels amx() { return avx512_vnni(); }
#endif

}  // namespace mxnet::core::micro
