#include "base/elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/buffers.h"
#include "base/parallel.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

template <typename To, typename From>
To bit_cast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// The conversions have no branches and only 32-bit values, so that their loops vectorize.
struct Half {
  static std::uint32_t bits_of(float value) {
    const float size = std::fabs(value);
    const auto whole = bit_cast<std::uint32_t>(size);
    // Both round to nearest even. Adding 0.5 leaves a subnormal's mantissa in the lowest bits.
    const std::uint32_t subnormal = bit_cast<std::uint32_t>(size + 0.5F) & 0x7FFU;
    const std::uint32_t normal = (whole - 0x37FFF001U + (whole >> 13U & 1U)) >> 13U;
    const std::uint32_t finite = chosen(size < 0x1p-14F, subnormal, std::min(normal, 0x7C00U));
    return (bit_cast<std::uint32_t>(value) >> 16U & 0x8000U) |
           chosen(whole > 0x7F800000U, 0x7E00U, finite);
  }

  static float value_of(std::uint32_t bits) {
    const std::uint32_t rest = bits & 0x7FFFU;
    const auto subnormal =
        bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(rest)) * 0x1p-24F);
    const std::uint32_t other = (rest << 13U) + chosen(rest < 0x7C00U, 0x38000000U, 0x70000000U);
    return bit_cast<float>((bits & 0x8000U) << 16U | chosen(rest < 0x400U, subnormal, other));
  }

  static std::uint32_t chosen(bool first, std::uint32_t a, std::uint32_t b) {
    const std::uint32_t mask = 0U - static_cast<std::uint32_t>(first);
    return (a & mask) | (b & ~mask);
  }

  explicit Half(float value) : bits(static_cast<std::uint16_t>(bits_of(value))) {}
  explicit operator float() const { return value_of(bits); }

  std::uint16_t bits;
};

// MXNet truncates to bfloat16 instead of rounding.
struct Bfloat {
  explicit Bfloat(float value)
      : bits(static_cast<std::uint16_t>(bit_cast<std::uint32_t>(value) >> 16U)) {}
  explicit operator float() const { return bit_cast<float>(std::uint32_t{bits} << 16U); }

  std::uint16_t bits;
};

// Any byte but zero is true, whatever a file or a caller put there.
struct Flag {
  explicit Flag(float value) : byte(value != 0 ? 1 : 0) {}
  explicit operator float() const { return byte != 0 ? 1.0F : 0.0F; }

  std::uint8_t byte;
};

template <typename Body>
void with_type(DType type, const Body& body) {
  switch (type) {
    case DType::kFloat32:
      return body(0.0F);
    case DType::kFloat64:
      return body(0.0);
    case DType::kFloat16:
      return body(Half(0));
    case DType::kUint8:
      return body(std::uint8_t{0});
    case DType::kInt32:
      return body(std::int32_t{0});
    case DType::kInt8:
      return body(std::int8_t{0});
    case DType::kInt64:
      return body(Index{0});
    case DType::kBool:
      return body(Flag(0));
    case DType::kBfloat16:
      return body(Bfloat(0));
  }
  dtype_of_flag(static_cast<Index>(type));
}

template <typename To, typename From>
To cast(From value) {
  if constexpr (std::is_class_v<From>) {
    return cast<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Flag>) {
    return Flag(value != 0 ? 1.0F : 0.0F);
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    const bool fits = sizeof(To) == 8 || std::fabs(value) < 0x1p31;
    return static_cast<To>(fits ? truncated(value) : std::numeric_limits<std::int32_t>::min());
  } else {
    return static_cast<To>(value);
  }
}

// Converts through double or int64, which needs 36 loop instantiations instead of 81.
template <typename Wide>
void convert_block(const ArrayView& from, const ArrayTarget& to, Index first, Index count) {
  std::array<Wide, kBlock> scratch;
  Wide* wide = scratch.data();
  with_type(from.type(), [&](auto sample) {
    const auto* in = static_cast<const decltype(sample)*>(from.raw()) + first;
    for (Index i = 0; i < count; ++i) wide[i] = cast<Wide>(in[i]);
  });
  with_type(to.type(), [&](auto sample) {
    auto* out = static_cast<decltype(sample)*>(to.raw()) + first;
    for (Index i = 0; i < count; ++i) out[i] = cast<decltype(sample)>(wide[i]);
  });
}

// For the commonest pairs of types, in a vectorized loop.
template <typename From, typename To, typename Function>
void convert_directly(const ArrayView& from, const ArrayTarget& to, Index first, Index count,
                      Function function) {
  simd::run([count, function, in = static_cast<const From*>(from.raw()) + first,
             out = static_cast<To*>(to.raw()) + first] {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<To>(function(in[i]));
  });
}

Index bytes_in(DType type, const Shape& shape) {
  Shape whole = shape;
  whole.push_back(size_of(type));
  return element_count(whole);
}

}  // namespace

DType dtype_of_flag(std::int64_t flag) {
  if ((flag < 0 || flag > static_cast<Index>(DType::kBool)) &&
      flag != static_cast<Index>(DType::kBfloat16)) {
    throw std::invalid_argument("MXNet has no arrays of the type number " + std::to_string(flag));
  }
  return static_cast<DType>(flag);
}

const char* name_of(DType type) {
  static constexpr std::array kNames = {"float32", "float64", "float16", "uint8",
                                        "int32",   "int8",    "int64",   "bool"};
  return type == DType::kBfloat16 ? "bfloat16" : kNames.at(static_cast<std::size_t>(type));
}

Index size_of(DType type) {
  Index size = 0;
  with_type(type, [&](auto sample) { size = sizeof sample; });
  return size;
}

Array::Array(DType type, const Shape& shape)
    : Array(allocate(floats_for(bytes_in(type, shape))), type, shape) {}

Array converted(const ArrayView& array, DType type) {
  Array result(type, array.shape());
  convert(array, result);
  return result;
}

DType promoted(DType a, DType b) {
  if (is_float(a) != is_float(b)) return is_float(a) ? a : b;
  if (a == b || b == DType::kBool) return a;
  if (a == DType::kBool) return b;
  if (size_of(a) == size_of(b)) return is_float(a) ? DType::kFloat32 : DType::kInt32;
  return size_of(a) > size_of(b) ? a : b;
}

Index truncated(double value) {
  return std::fabs(value) < 0x1p63 ? static_cast<Index>(value) : std::numeric_limits<Index>::min();
}

void convert(const ArrayView& from, const ArrayTarget& to) {
  if (from.size() != to.size()) throw std::invalid_argument("the sizes in and out differ");
  if (from.type() == to.type()) {
    if (from.size() != 0 && from.raw() != to.raw()) {
      std::memmove(to.raw(), from.raw(), static_cast<std::size_t>(from.bytes()));
    }
    return;
  }
  for_each_block(from.size(), kBlock, [&](Index first, Index count) {
    if (from.type() == DType::kFloat32 && to.type() == DType::kFloat16)
      return convert_directly<float, std::uint16_t>(from, to, first, count,
                                                    [](float x) { return Half::bits_of(x); });
    if (from.type() == DType::kFloat16 && to.type() == DType::kFloat32)
      return convert_directly<std::uint16_t, float>(
          from, to, first, count, [](std::uint32_t x) { return Half::value_of(x); });
    if (from.type() == DType::kUint8 && to.type() == DType::kFloat32)
      return convert_directly<std::uint8_t, float>(from, to, first, count, [](int x) { return x; });
    const auto whole = [](float x) {
      return static_cast<std::int32_t>(std::fabs(x) < 0x1p31F ? x : -0x1p31F);
    };
    if (from.type() == DType::kFloat32 && to.type() == DType::kInt32)
      return convert_directly<float, std::int32_t>(from, to, first, count, whole);
    if (from.type() == DType::kFloat32 && to.type() == DType::kUint8)
      return convert_directly<float, std::uint8_t>(from, to, first, count, whole);
    if (from.type() == DType::kFloat32 && to.type() == DType::kBool)
      return convert_directly<float, std::uint8_t>(from, to, first, count,
                                                   [](float x) { return x != 0; });
    (is_float(from.type()) ? convert_block<double> : convert_block<Index>)(from, to, first, count);
  });
}

void round_to(DType half, Index count, const float* in, float* out) {
  half == DType::kFloat16
      ? simd::fill_wide(count, out, [=](Index i) { return Half::value_of(Half::bits_of(in[i])); })
      : simd::fill(count, out, [=](Index i) { return static_cast<float>(Bfloat(in[i])); });
}

void fill(const ArrayTarget& array, double value) {
  with_type(array.type(), [&](auto sample) {
    using T = decltype(sample);
    std::fill_n(static_cast<T*>(array.raw()), array.size(), cast<T>(value));
  });
}

}  // namespace mxnet::core
