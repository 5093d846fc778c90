// The base of the operators whose output is a copy of a strided view of the input.
#pragma once

#include "operators/catalogue.h"

namespace mxnet::core {

/// Its output is a view of its first input. Of any other input it needs only the shape.
class ViewOperator : public TypeKeeping {
 public:
  bool reads(std::size_t input) const override { return input == 0; }

  Shapes infer_shapes(Shapes& inputs) const override {
    const View result = view(inputs.front(), inputs.back());
    return {result.shape.value_or(result.extents)};
  }

  std::optional<View> view_of(const Shapes& inputs, std::size_t /*output*/) const override {
    return view(inputs.front(), inputs.back());
  }

  void forward(const Forward& call) const override {
    view(call.inputs.front().shape(), call.inputs.back().shape())
        .copy(call.inputs[0], call.outputs[0]);
  }

 private:
  virtual View view(const Shape& data, const Shape& like) const = 0;
};

}  // namespace mxnet::core
