// IntegerWinograd for AVX2.
#include "kernels/conv/micro_winograd.h"
#include "simd/avx2.h"

namespace mxnet::core::micro {
namespace {

using Vector = Integers::Vector;
constexpr Index kPanel = Floats::kPanelVectors * Floats::kLanes;

struct Shorts {
  INLINED Shorts operator+(Shorts other) const { return {_mm256_add_epi16(v, other.v)}; }
  INLINED Shorts operator-(Shorts other) const { return {_mm256_sub_epi16(v, other.v)}; }
  Vector v;
};

struct Sums {
  INLINED Sums operator+(Sums other) const { return {_mm256_add_epi32(v, other.v)}; }
  INLINED Sums operator-(Sums other) const { return {_mm256_sub_epi32(v, other.v)}; }
  Vector v;
};

void read_bytes(const std::uint8_t* const* pixels, Index channels, std::int16_t* points,
                Index step) {
  for (Index at = 0; at < channels; at += kPanel) {
    Shorts rows[4][4], line[4], result[4];
    UNROLLED for (int i = 0; i < 4; ++i) {
      UNROLLED for (int j = 0; j < 4; ++j) {
        const auto* bytes = reinterpret_cast<const __m128i*>(pixels[i * 4 + j] + at);
        line[j] = {_mm256_cvtepu8_epi16(_mm_loadu_si128(bytes))};
      }
      to_points(line, rows[i]);
    }
    UNROLLED for (int j = 0; j < 4; ++j) {
      UNROLLED for (int i = 0; i < 4; ++i) line[i] = rows[i][j];
      to_points(line, result);
      UNROLLED for (int i = 0; i < 4; ++i) {
        _mm256_storeu_si256(reinterpret_cast<Vector*>(points + (i * 4 + j) * step + at),
                            result[i].v);
      }
    }
  }
}

void write_sums(const std::int32_t* points, Index step, Index tiles, std::int32_t* upper,
                std::int32_t* lower) {
  for (Index at = 0; at < tiles * kPanel; at += Floats::kLanes) {
    Sums columns[4][2], line[4], result[2];
    UNROLLED for (int j = 0; j < 4; ++j) {
      UNROLLED for (int i = 0; i < 4; ++i) {
        line[i] = {Integers::load(reinterpret_cast<const char*>(points + (i * 4 + j) * step + at))};
      }
      from_points(line, columns[j]);
    }
    UNROLLED for (int i = 0; i < 2; ++i) {
      UNROLLED for (int j = 0; j < 4; ++j) line[j] = columns[j][i];
      from_points(line, result);
      std::int32_t* const left = (i == 0 ? upper : lower) + at + at / kPanel * kPanel;
      UNROLLED for (int j = 0; j < 2; ++j) {
        Integers::store(_mm256_srai_epi32(result[j].v, 2), left + j * kPanel);
      }
    }
  }
}

}  // namespace

const IntegerWinograd* integer_winograd() {
  static constexpr IntegerWinograd kWinograd = {read_bytes, write_sums};
  return &kWinograd;
}

}  // namespace mxnet::core::micro
