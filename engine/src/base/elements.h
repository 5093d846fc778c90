// Elements of any type. The engine holds every kind of float as float32, and computes on integers
// as int64, so an operator has two cases at most.
#pragma once

#include <optional>

#include "mxnet_core/array.h"

namespace mxnet::core {

constexpr bool is_half(DType type) { return type == DType::kFloat16 || type == DType::kBfloat16; }

constexpr bool is_float(DType type) {
  return type == DType::kFloat32 || type == DType::kFloat64 || is_half(type);
}

/// How a value of this type lies in the engine's memory.
constexpr DType held(DType type) { return is_float(type) ? DType::kFloat32 : type; }

/// NumPy's result for two types, except that any float outranks any integer.
DType promoted(DType a, DType b);

/// Cuts off the fraction. What does not fit gives the lowest value, as on x86.
Index truncated(double value);

/// To an array of the same size. If the types are the same, the two may overlap.
void convert(const ArrayView& from, const ArrayTarget& to);

void fill(const ArrayTarget& array, double value);

/// The same memory with another shape.
template <typename Void>
BasicArrayView<Void> reshaped(const BasicArrayView<Void>& view, Shape shape) {
  return {view.raw(), view.type(), std::move(shape)};
}

template <typename Void>
auto* bytes_of(const BasicArrayView<Void>& view) {
  return static_cast<std::conditional_t<std::is_const_v<Void>, const char, char>*>(view.raw());
}

/// An array's elements as T: its own memory if it has that type, and otherwise a copy.
template <typename T>
class As {
 public:
  explicit As(const ArrayView& view) {
    if (view.type() != dtype_of<T>()) copy_ = converted(view, dtype_of<T>());
    data_ = static_cast<const T*>(copy_ ? copy_->raw() : view.raw());
  }

  const T* data() const { return data_; }
  T operator[](Index i) const { return data_[i]; }

 private:
  std::optional<Array> copy_;
  const T* data_;
};

/// What `write(T* out)` writes ends up in the target, whatever its type.
template <typename T, typename Write>
void write_as(const ArrayTarget& target, const Write& write) {
  if (target.type() == dtype_of<T>()) return write(target.data<T>());
  const Array staged(dtype_of<T>(), target.shape());
  write(staged.data<T>());
  convert(staged, target);
}

/// Calls `body(T())`, with the T that such elements are computed in.
template <typename Body>
void with_element(DType type, const Body& body) {
  if (is_float(type)) return body(0.0F);
  body(Index{0});
}

}  // namespace mxnet::core
