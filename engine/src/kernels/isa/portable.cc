#include "simd/portable.h"
#include "kernels/isa/all.h"

namespace mxnet::core::micro {
namespace {

struct Pairs {
  static constexpr Isa kIsa = Isa::kPortable;
  static constexpr Index kPerWord = 2;
  static constexpr bool kSignedData = false;

  /// The two int16 halves of each word, widened. An accumulator uses only `low`.
  struct Vector {
    IntegerLanes low;
    IntegerLanes high;
  };

  INLINED static Vector zero() { return {IntegerLanes{}, IntegerLanes{}}; }
  INLINED static Vector halves(IntegerLanes words) {
    return {((words & 0xFFFF) ^ 0x8000) - 0x8000, words >> 16};
  }
  INLINED static Vector load(const char* from) {
    IntegerLanes words;
    std::memcpy(&words, from, sizeof words);
    return halves(words);
  }
  INLINED static Vector all(const char* from) {
    std::int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    return halves(IntegerLanes{} + word);
  }
  INLINED static Vector add_product(Vector sum, Vector a, Vector b) {
    return {sum.low + a.low * b.low + a.high * b.high, sum.high};
  }
  INLINED static void store(Vector sums, std::int32_t* to) {
    std::memcpy(to, &sums.low, sizeof sums.low);
  }
};

}  // namespace

Kernels portable() { return all_kernels<Floats, Pairs>(); }

}  // namespace mxnet::core::micro
