// Shared by arithmetic and comparisons: broadcasting two arrays, or an array and a scalar.
#pragma once

#include <array>

#include "base/parallel.h"
#include "kernels/common/strided.h"
#include "operators/catalogue.h"

namespace mxnet::core {

enum class Pairing {
  kSameShape,
  kBroadcast,
  kNumpy,  ///< Broadcast, and of any two types.
};

/// Calls `combine(count, a, b, out)` for each block of the result, with the operands as T.
template <typename T, typename Result = T, typename Combine>
void for_each_pair(const ArrayView& a, const ArrayView& b, const ArrayTarget& out,
                   const Combine& combine) {
  const ElementsAs<T> left(a), right(b);
  const Strided view_a = Strided::broadcast(a.shape(), out.shape());
  const Strided view_b = Strided::broadcast(b.shape(), out.shape());
  write_as<Result>(out, [&](Result* result) {
    for_each_block(out.size(), kBlock, [&](Index first, Index count) {
      std::array<T, kBlock> x, y;
      combine(count, view_a.read(left.data(), first, count, x.data()),
              view_b.read(right.data(), first, count, y.data()), result + first);
    });
  });
}

/// The attribute `scalar`.
class Scalar {
 public:
  explicit Scalar(Attributes& attributes)
      : value_(attributes.real("scalar").value_or(1)),
        is_integer_(attributes.boolean("is_int").value_or(true)),
        as_float_(static_cast<float>(value_)),
        as_integer_(truncated(value_)) {}

  /// Outside mx.np every scalar counts as an integer, and is truncated for integer data.
  DType result_with(DType data) const {
    if (is_float(data)) return data;
    return !is_integer_ ? DType::kFloat64 : data == DType::kBool ? DType::kInt64 : data;
  }

  /// The scalar as an operand for data of this type.
  ArrayView beside(DType data) const {
    if (is_float(data)) return {&as_float_, {}};
    return is_integer_ ? ArrayView(&as_integer_, {}) : ArrayView(&value_, {});
  }

  float value() const { return as_float_; }

 private:
  double value_;
  bool is_integer_;
  float as_float_;
  Index as_integer_;
};

}  // namespace mxnet::core
