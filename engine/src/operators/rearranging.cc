// Operators that permute, tile or broadcast elements.
#include <algorithm>

#include "mxnet_core/binary.h"
#include "mxnet_core/rearrange.h"
#include "operators/views.h"

namespace mxnet::core {
namespace {

class TransposeOperator final : public ViewOperator {
 public:
  explicit TransposeOperator(Attributes& attributes)
      : axes_(attributes.integers("axes").value_or(Shape())) {}

  Role role() const override { return axes_ == Shape{0, 2, 1, 3} ? role::Swap() : Role(); }
  bool differentiable() const override { return true; }

  void backward(const Backward& call) const override {
    transpose_backward(axes_, call.grad_outputs[0], call.grad_inputs[0]);
  }

 private:
  View view(const Shape& data, const Shape& /*like*/) const override {
    View result(data);
    result.permute(permutation("transpose", axes_, data));
    return result;
  }

  Shape axes_;
};

class SwapAxesOperator final : public ViewOperator {
 public:
  explicit SwapAxesOperator(Attributes& attributes)
      : first_(attributes.integer("dim1").value_or(0)),
        second_(attributes.integer("dim2").value_or(0)) {}

  Role role() const override {
    return std::min(first_, second_) == 1 && std::max(first_, second_) == 2 ? role::Swap() : Role();
  }

 private:
  View view(const Shape& data, const Shape& /*like*/) const override {
    Shape order = all_axes(data);
    std::swap(order[axis_of(first_, data)], order[axis_of(second_, data)]);
    View result(data);
    result.permute(order);
    return result;
  }

  Index first_;
  Index second_;
};

class MoveAxesOperator final : public ViewOperator {
 public:
  explicit MoveAxesOperator(Attributes& attributes)
      : from_(required("source", attributes.integers("source"))),
        to_(required("destination", attributes.integers("destination"))) {
    if (from_.size() != to_.size()) refuse("source and destination differ in length");
  }

 private:
  View view(const Shape& data, const Shape& /*like*/) const override {
    Shape order(data.size(), kUnknown);
    for (std::size_t i = 0; i < from_.size(); ++i) {
      order[axis_of(to_[i], data)] = static_cast<Index>(axis_of(from_[i], data));
    }
    for (const Index axis : all_axes(data)) {
      const auto free = std::find(order.begin(), order.end(), kUnknown);
      if (free != order.end() && std::count(order.begin(), order.end(), axis) == 0) *free = axis;
    }
    View result(data);
    result.permute(permutation("moveaxis", order, data));
    return result;
  }

  Shape from_;
  Shape to_;
};

class ReverseOperator final : public ViewOperator {
 public:
  ReverseOperator(Attributes& attributes, bool numpy) : axes_(attributes.integers("axis")) {
    if (!numpy) required("axis", axes_);
  }

 private:
  View view(const Shape& data, const Shape& /*like*/) const override {
    View result(data);
    for (const Index given : axes_.value_or(all_axes(data))) {
      const std::size_t axis = axis_of(given, data);
      result.narrow(axis, data[axis] - 1, data[axis], -1);
    }
    return result;
  }

  std::optional<Shape> axes_;
};

class TileOperator final : public ViewOperator {
 public:
  explicit TileOperator(Attributes& attributes)
      : counts_(required("reps", attributes.integers("reps"))) {}

 private:
  View view(const Shape& data, const Shape& /*like*/) const override {
    const std::size_t rank = std::max(data.size(), counts_.size());
    require_rank("reps", counts_, 0, kMostAxes);
    Shape shape = data, counts = counts_;
    shape.insert(shape.begin(), rank - shape.size(), 1);
    counts.insert(counts.begin(), rank - counts.size(), 1);
    View result(shape);
    for (std::size_t axis = rank; axis-- > 0;) {
      result.repeat(axis, counts[axis]);
      shape[axis] *= counts[axis];
    }
    element_count(result.extents);
    result.shape = shape;
    return result;
  }

  Shape counts_;
};

class RepeatOperator final : public ViewOperator {
 public:
  explicit RepeatOperator(Attributes& attributes)
      : count_(required("repeats", attributes.integer("repeats"))),
        axis_(attributes.integer("axis")) {}

 private:
  View view(const Shape& data, const Shape& /*like*/) const override {
    Shape shape = axis_ ? data : Shape{element_count(data)};
    const std::size_t axis = axis_of(axis_.value_or(0), shape);
    View result(shape);
    result.repeat(axis + 1, count_);
    element_count(result.extents);
    shape[axis] *= count_;
    result.shape = shape;
    return result;
  }

  Index count_;
  std::optional<Index> axis_;
};

class Broadcasting : public ViewOperator {
  virtual Shape target(const Shape& data, const Shape& like) const = 0;

  View view(const Shape& data, const Shape& like) const final {
    const Shape shape = target(data, like);
    element_count(shape);
    if (broadcast_shape(data, shape) != shape) {
      refuse(to_string(data) + " does not broadcast to " + to_string(shape));
    }
    View result(data);
    while (result.extents.size() < shape.size()) result.repeat(0, 1);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (result.extents[axis] == 1) result.narrow(axis, 0, shape[axis], 0);
    }
    return result;
  }
};

class BroadcastToOperator final : public Broadcasting {
 public:
  BroadcastToOperator(Attributes& attributes, Index keep)
      : shape_(attributes.integers("shape").value_or(Shape())), keep_(keep) {}

 private:
  Shape target(const Shape& data, const Shape& /*like*/) const override {
    Shape shape = shape_;
    require_rank("shape", shape, data.size(), kMostAxes);
    for (std::size_t back = 1; back <= data.size(); ++back) {
      Index& extent = shape[shape.size() - back];
      if (extent == keep_) extent = data[data.size() - back];
    }
    return shape;
  }

  Shape shape_;
  Index keep_;  ///< The code for an axis that stays as it is.
};

class BroadcastAxesOperator final : public Broadcasting {
 public:
  explicit BroadcastAxesOperator(Attributes& attributes)
      : axes_(attributes.integers("axis").value_or(Shape())),
        sizes_(attributes.integers("size").value_or(Shape())) {
    if (axes_.size() != sizes_.size()) refuse("axis and size differ in length");
  }

 private:
  Shape target(const Shape& data, const Shape& /*like*/) const override {
    Shape shape = data;
    for (std::size_t i = 0; i < axes_.size(); ++i) shape[axis_of(axes_[i], data)] = sizes_[i];
    return shape;
  }

  Shape axes_;
  Shape sizes_;
};

class BroadcastLikeOperator final : public Broadcasting {
 public:
  explicit BroadcastLikeOperator(Attributes& attributes)
      : own_(attributes.integers("lhs_axes").value_or(Shape())),
        other_(attributes.integers("rhs_axes").value_or(Shape())) {
    if (own_.size() != other_.size()) refuse("lhs_axes and rhs_axes differ in length");
  }

  std::size_t input_count() const override { return 2; }

 private:
  Shape target(const Shape& data, const Shape& like) const override {
    Shape shape = own_.empty() ? like : data;
    for (std::size_t i = 0; i < own_.size(); ++i) {
      shape[axis_of(own_[i], data)] = like[axis_of(other_[i], like)];
    }
    return shape;
  }

  Shape own_;
  Shape other_;
};

// depth_to_space, and its inverse.
class DepthOperator final : public ViewOperator {
 public:
  DepthOperator(Attributes& attributes, bool to_space)
      : block_(required("block_size", attributes.positive("block_size"))), to_space_(to_space) {}

 private:
  View view(const Shape& data, const Shape& /*like*/) const override {
    require_rank("data", data, 4, 4);
    const Index b = block_, n = data[0], c = data[1], h = data[2], w = data[3];
    if (to_space_ ? c % (b * b) != 0 : h % b != 0 || w % b != 0) {
      refuse("block_size does not divide data of shape " + to_string(data));
    }
    View result(to_space_ ? Shape{n, b, b, c / b / b, h, w} : Shape{n, c, h / b, b, w / b, b});
    result.permute(to_space_ ? Shape{0, 3, 4, 1, 5, 2} : Shape{0, 3, 5, 1, 2, 4});
    result.shape = to_space_ ? Shape{n, c / b / b, h * b, w * b}
                             : Shape{n, element_count({c, b, b}), h / b, w / b};
    return result;
  }

  Index block_;
  bool to_space_;
};

}  // namespace

void add_rearranging(Catalogue& catalogue) {
  catalogue.add<TransposeOperator>({"transpose", "_np_transpose"});
  catalogue.add<SwapAxesOperator>({"SwapAxis", "swapaxes"});
  catalogue.add<MoveAxesOperator>("_np_moveaxis");
  catalogue.add<ReverseOperator>({"reverse", "flip"}, false);
  catalogue.add<ReverseOperator>("_npi_flip", true);
  catalogue.add<TileOperator>("tile");
  catalogue.add<RepeatOperator>("repeat");
  catalogue.add<BroadcastToOperator>("broadcast_to", Index{0});
  catalogue.add<BroadcastToOperator>("_npi_broadcast_to", Index{-2});
  catalogue.add<BroadcastAxesOperator>("broadcast_axis");
  catalogue.add<BroadcastLikeOperator>("broadcast_like");
  catalogue.add<DepthOperator>("depth_to_space", true);
  catalogue.add<DepthOperator>("space_to_depth", false);
}

}  // namespace mxnet::core
