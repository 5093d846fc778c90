// Element type conversion. The engine stores every floating-point type as float32 and computes on
// integers as int64, so an operator has at most two cases.
#pragma once

#include <optional>

#include "mxnet_core/array.h"

namespace mxnet::core {

constexpr bool is_half(DType type) { return type == DType::kFloat16 || type == DType::kBfloat16; }

constexpr bool is_float(DType type) {
  return type == DType::kFloat32 || type == DType::kFloat64 || is_half(type);
}

/// The type in which the engine stores values of this type.
constexpr DType storage_type(DType type) { return is_float(type) ? DType::kFloat32 : type; }

/// NumPy's result for two types, except that any float outranks any integer.
DType promoted(DType a, DType b);

/// Truncates toward zero. NaN and out-of-range values give the lowest integer, as on x86.
Index truncated(double value);

/// The arrays have the same size. They may overlap if their types are the same.
void convert(const ArrayView& from, const ArrayTarget& to);

/// Rounds floats to float16 or bfloat16, and keeps them as floats. `out` may be `in`.
void round_to(DType half, Index count, const float* in, float* out);

void fill(const ArrayTarget& array, double value);

/// The same memory with another shape.
template <typename Void>
BasicArrayView<Void> reshaped(const BasicArrayView<Void>& view, Shape shape) {
  return {view.raw(), view.type(), std::move(shape)};
}

/// An Array on memory that something else owns, and keeps alive.
inline Array unowned(const ArrayView& view) {
  return {{std::shared_ptr<void>(), const_cast<void*>(view.raw())}, view.type(), view.shape()};
}

inline std::vector<ArrayType> types_of(const std::vector<ArrayView>& arrays) {
  std::vector<ArrayType> types;
  types.reserve(arrays.size());
  for (const ArrayView& array : arrays) types.push_back({array.shape(), array.type()});
  return types;
}

template <typename Void>
auto* bytes_of(const BasicArrayView<Void>& view) {
  return static_cast<std::conditional_t<std::is_const_v<Void>, const char, char>*>(view.raw());
}

/// An array's elements as T: its own memory if it has that type, and otherwise a copy.
template <typename T>
class ElementsAs {
 public:
  explicit ElementsAs(const ArrayView& view) {
    if (view.type() != dtype_of<T>()) copy_ = converted(view, dtype_of<T>());
    data_ = static_cast<const T*>(copy_ ? copy_->raw() : view.raw());
  }

  const T* data() const { return data_; }
  T operator[](Index i) const { return data_[i]; }

 private:
  std::optional<Array> copy_;
  const T* data_;
};

/// Calls `write(T* out)`, and converts the result to the target's type if that is not T.
template <typename T, typename Write>
void write_as(const ArrayTarget& target, const Write& write) {
  if (target.type() == dtype_of<T>()) return write(target.data<T>());
  const Array staged(dtype_of<T>(), target.shape());
  write(staged.data<T>());
  convert(staged, target);
}

/// Calls `body(T())`, where T is the compute type: float or Index.
template <typename Body>
void with_element(DType type, const Body& body) {
  if (is_float(type)) return body(0.0F);
  body(Index{0});
}

}  // namespace mxnet::core
