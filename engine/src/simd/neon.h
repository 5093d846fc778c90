// Arm's Advanced SIMD, on 64 bits. portable.h says what the functions do.
#pragma once

#include <arm_neon.h>

#include "simd/vector.h"

namespace mxnet::core::simd {
namespace {

struct Floats {
  static constexpr Index kLanes = 4;
  /// A tile of 6 rows then takes 24 of the 32 registers.
  static constexpr int kPanelVectors = 4;

  INLINED static Floats all(float value) { return {vdupq_n_f32(value)}; }
  INLINED static Floats load(const float* from) { return {vld1q_f32(from)}; }
  INLINED static Floats load(const float* from, Index lanes) {
    if (lanes == kLanes) return load(from);
    float32x4_t some = vld1q_lane_f32(from, vdupq_n_f32(0), 0);
    if (lanes > 1) some = vld1q_lane_f32(from + 1, some, 1);
    if (lanes > 2) some = vld1q_lane_f32(from + 2, some, 2);
    return {some};
  }
  INLINED static Floats load(const std::uint8_t* from, Index lanes) {
    std::uint32_t bytes = 0;
    if (lanes == kLanes) std::memcpy(&bytes, from, sizeof bytes);
    for (Index i = lanes % kLanes; i-- > 0;) bytes = bytes << 8U | from[i];
    return {vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes)))))};
  }
  INLINED static Floats of_integers(const std::int32_t* from) {
    return {vcvtq_f32_s32(vld1q_s32(from))};
  }

  INLINED void store(float* to, Index lanes) const {
    if (lanes == kLanes) return vst1q_f32(to, v);
    vst1q_lane_f32(to, v, 0);
    if (lanes > 1) vst1q_lane_f32(to + 1, v, 1);
    if (lanes > 2) vst1q_lane_f32(to + 2, v, 2);
  }
  INLINED void store(std::uint8_t* to, Index lanes) const {
    const uint16x4_t halves = vmovn_u32(vcvtnq_u32_f32(v));
    const std::uint32_t bytes =
        vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(halves, halves))), 0);
    if (lanes == kLanes) std::memcpy(to, &bytes, sizeof bytes);
    for (Index i = 0; i < lanes % kLanes; ++i) to[i] = static_cast<std::uint8_t>(bytes >> 8 * i);
  }

  // No distance has been measured on Arm, so this is left to the processor.
  INLINED static void prefetch(const void* /*at*/) {}
  INLINED static void prefetch_l2(const void* /*at*/) {}

  INLINED Floats operator+(Floats other) const { return {vaddq_f32(v, other.v)}; }
  INLINED Floats operator-(Floats other) const { return {vsubq_f32(v, other.v)}; }
  INLINED Floats operator*(Floats other) const { return {vmulq_f32(v, other.v)}; }
  INLINED Floats operator/(Floats other) const { return {vdivq_f32(v, other.v)}; }
  friend INLINED Floats fma(Floats a, Floats b, Floats c) { return {vfmaq_f32(c.v, a.v, b.v)}; }

  // NEON's own maximum treats a NaN alike in both operands.
  INLINED Floats at_least(Floats low) const { return {vbslq_f32(vcgtq_f32(low.v, v), low.v, v)}; }
  INLINED Floats within(Floats low, Floats high) const {
    const float32x4_t raised = at_least(low).v;
    return {vbslq_f32(vcltq_f32(high.v, raised), high.v, raised)};
  }
  INLINED Floats first_or(Index lanes, Floats rest) const {
    constexpr std::int32_t kNumbers[] = {0, 1, 2, 3};
    const int32x4_t count = vdupq_n_s32(static_cast<std::int32_t>(lanes));
    return {vbslq_f32(vcltq_s32(vld1q_s32(kNumbers), count), v, rest.v)};
  }
  INLINED Floats zero_where_less(Floats a, Floats b) const {
    return {vreinterpretq_f32_u32(vbicq_u32(vreinterpretq_u32_f32(v), vcltq_f32(a.v, b.v)))};
  }
  INLINED Floats where_less(Floats a, Floats b, Floats other) const {
    return {vbslq_f32(vcltq_f32(a.v, b.v), v, other.v)};
  }
  INLINED Floats permuted(const std::int32_t* order) const {
    const int32x4_t bytes = vmlaq_n_s32(vdupq_n_s32(0x03020100), vld1q_s32(order), 0x04040404);
    return {vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(v), vreinterpretq_u8_s32(bytes)))};
  }
  INLINED Floats low_bits_as_exponent() const {
    return {vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(v), 23))};
  }
  INLINED float sum() const { return vaddvq_f32(v); }
  INLINED float top() const { return vmaxvq_f32(v); }

  // Interleaving the two halves of the rows, once for each bit of a lane's number.
  INLINED static void transpose(Floats (&rows)[kLanes]) {
    UNROLLED for (int round = 0; round < 2; ++round) {
      const float32x4_t a = rows[0].v, b = rows[1].v, c = rows[2].v, d = rows[3].v;
      rows[0].v = vzip1q_f32(a, c);
      rows[1].v = vzip2q_f32(a, c);
      rows[2].v = vzip1q_f32(b, d);
      rows[3].v = vzip2q_f32(b, d);
    }
  }

  float32x4_t v;
};

struct Integers {
  static constexpr bool kSignedData = false;
  using Vector = int32x4_t;

  INLINED static Vector zero() { return vdupq_n_s32(0); }
  INLINED static Vector load(const char* from) {
    return vreinterpretq_s32_s8(vld1q_s8(reinterpret_cast<const std::int8_t*>(from)));
  }
  INLINED static Vector all(const char* from) {
    std::int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    return vdupq_n_s32(word);
  }
  INLINED static void store(Vector sums, std::int32_t* to) { vst1q_s32(to, sums); }
};

}  // namespace
}  // namespace mxnet::core::simd
