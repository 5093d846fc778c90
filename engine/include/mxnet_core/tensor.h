// The tensors that every kernel takes.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "mxnet_core/export.h"

// Declared, not included: <mshadow/tensor.h> takes longer to compile than any kernel.
namespace mshadow {
struct cpu;
template <typename Device, int dimension, typename DType>
struct Tensor;
}  // namespace mshadow

namespace mxnet::core {

using Index = std::int64_t;
using Shape = std::vector<Index>;

/// The product of the extents. Throws if one is negative or the product overflows.
MXNET_CORE_API Index element_count(const Shape& shape);

/// The shape as MXNet prints it, such as "(2, 3)".
MXNET_CORE_API std::string to_string(const Shape& shape);

/// Contiguous row-major memory that the caller owns. An mshadow tensor of any rank converts to it.
template <typename T>
class TensorView {
 public:
  TensorView(T* data, Shape shape)
      : data_(data), shape_(std::move(shape)), size_(element_count(shape_)) {
    if (data_ == nullptr && size_ != 0) {
      throw std::invalid_argument("a tensor of shape " + to_string(shape_) + " has no memory");
    }
  }

  template <int rank>
  TensorView(const mshadow::Tensor<mshadow::cpu, rank, std::remove_const_t<T>>& tensor)
      : TensorView(tensor.dptr_, Shape(tensor.shape_.shape_, tensor.shape_.shape_ + rank)) {
    if (size_ > shape_.back() && !tensor.CheckContiguous()) {
      throw std::invalid_argument("an mshadow tensor of shape " + to_string(shape_) +
                                  " has padded rows; allocate it with pad = false");
    }
  }

  template <typename U, typename = std::enable_if_t<std::is_same_v<const U, T>>>
  TensorView(const TensorView<U>& other) : TensorView(other.data(), other.shape()) {}

  T* data() const { return data_; }
  const Shape& shape() const { return shape_; }
  Index size() const { return size_; }

 private:
  T* data_;
  Shape shape_;
  Index size_;
};

using Input = TensorView<const float>;
using Output = TensorView<float>;

/// The gradients of a layer with weights. One that is left empty is not computed.
struct LayerGradients {
  std::optional<Output> data;
  std::optional<Output> weight;
  std::optional<Output> bias;
};

}  // namespace mxnet::core
