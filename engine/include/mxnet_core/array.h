// Tensors with a run-time element type, for a model's inputs and outputs.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// The values are MXNet's type flags.
enum class DType {
  kFloat32,
  kFloat64,
  kFloat16,
  kUint8,
  kInt32,
  kInt8,
  kInt64,
  kBool,
  kBfloat16 = 12,
};

/// Converts MXNet's type flag. Throws if it is none of the above.
MXNET_CORE_API DType dtype_of_flag(std::int64_t flag);

/// NumPy's name, such as "float32".
MXNET_CORE_API const char* name_of(DType type);

/// The bytes of one element.
MXNET_CORE_API Index size_of(DType type);

template <typename T>
constexpr DType dtype_of() {
  using Plain = std::remove_cv_t<T>;
  constexpr bool kSigned = std::is_integral_v<T> && std::is_signed_v<T>;
  if constexpr (std::is_same_v<Plain, float>) {
    return DType::kFloat32;
  } else if constexpr (std::is_same_v<Plain, double>) {
    return DType::kFloat64;
  } else if constexpr (std::is_same_v<Plain, bool>) {
    return DType::kBool;
  } else if constexpr (std::is_same_v<Plain, std::uint8_t>) {
    return DType::kUint8;
  } else {
    static_assert(kSigned && sizeof(T) != 2, "MXNet has no arrays of this type");
    return sizeof(T) == 1 ? DType::kInt8 : sizeof(T) == 4 ? DType::kInt32 : DType::kInt64;
  }
}

/// Contiguous row-major memory that the caller owns.
template <typename Void>
class BasicArrayView {
  template <typename T>
  using Element = std::conditional_t<std::is_const_v<Void>, const T, T>;

 public:
  BasicArrayView(Void* data, DType type, Shape shape)
      : data_(data), type_(type), shape_(std::move(shape)), size_(element_count(shape_)) {
    if (data_ == nullptr && size_ != 0) {
      throw std::invalid_argument("an array of shape " + to_string(shape_) + " has no memory");
    }
  }

  template <typename T>
  BasicArrayView(T* data, Shape shape) : BasicArrayView(data, dtype_of<T>(), std::move(shape)) {}

  template <typename T>
  BasicArrayView(const std::vector<T>& values, Shape shape)
      : BasicArrayView(values.data(), std::move(shape)) {
    if (static_cast<Index>(values.size()) != size_) {
      throw std::invalid_argument(std::to_string(values.size()) + " values do not have the shape " +
                                  to_string(shape_));
    }
  }

  template <typename T>
  BasicArrayView(const TensorView<T>& tensor) : BasicArrayView(tensor.data(), tensor.shape()) {}

  template <typename Other, typename = std::enable_if_t<std::is_same_v<const Other, Void>>>
  BasicArrayView(const BasicArrayView<Other>& other)
      : data_(other.raw()), type_(other.type()), shape_(other.shape()), size_(other.size()) {}

  /// Throws unless the elements have this type.
  template <typename T = float>
  Element<T>* data() const {
    if (type_ != dtype_of<T>()) {
      throw std::invalid_argument(std::string("the array is ") + name_of(type_) + ", not " +
                                  name_of(dtype_of<T>()));
    }
    return static_cast<Element<T>*>(data_);
  }

  /// For the kernels, which take float32.
  TensorView<Element<float>> floats() const { return {data(), shape_}; }
  operator TensorView<Element<float>>() const { return floats(); }

  Void* raw() const { return data_; }
  DType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  Index size() const { return size_; }
  Index bytes() const { return size_ * size_of(type_); }

 private:
  Void* data_;
  DType type_;
  Shape shape_;
  Index size_;
};

using ArrayView = BasicArrayView<const void>;
using ArrayTarget = BasicArrayView<void>;

/// An array that owns its memory. Copies are shallow and share it.
class Array : public ArrayTarget {
 public:
  /// Leaves the elements uninitialised.
  MXNET_CORE_API Array(DType type, const Shape& shape);

  Array(std::shared_ptr<void> memory, DType type, const Shape& shape)
      : ArrayTarget(memory.get(), type, shape), memory_(std::move(memory)) {}

  const std::shared_ptr<void>& memory() const { return memory_; }

 private:
  std::shared_ptr<void> memory_;
};

/// A copy with another element type. Floats are truncated toward zero, as in MXNet's Cast.
MXNET_CORE_API Array converted(const ArrayView& array, DType type);

/// An array's shape and element type.
struct ArrayType {
  Shape shape;
  DType type = DType::kFloat32;
};

}  // namespace mxnet::core
