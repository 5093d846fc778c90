// A recurrent network for inference, on weights that are packed once.
#pragma once

#include "kernels/rnn/stack.h"
#include "kernels/stage/stage.h"

namespace mxnet::core::kernels {

/// The units of each sweep are cut into slices, each with the weights of all its gates. A thread
/// keeps the same slices in its cache at every step, and shares only the new state.
class PackedRnn {
 public:
  /// Of `precision`, only `int8` and `bfloat16` count. The data is not empty.
  PackedRnn(const RnnParam& param, const Shape& data, const Fusion& precision);

  const std::string& name() const { return slices_[0].recurrent.name; }
  Packing packing() const;

  /// `in.parameters` is not read.
  void run(const float* packed, const RnnInputs<const float*>& in,
           const RnnOutputs<float*>& out) const;

 private:
  class Layer;

  // A FullyConnected of the slice's gates. Its packed weights are followed by its bias.
  struct Product {
    Product(Index rows, Index features, Index units, Fusion precision, Index first);

    void run(const float* packed, const float* data, Range rows, float* out) const;
    Index bias() const { return offset + whole_lines(packing.floats); }
    Index end() const { return bias() + whole_lines(stage->out.channels); }

    std::string name;
    Packing packing;
    std::shared_ptr<const Stage> stage;
    Index offset;
  };

  struct Slice {
    Index sweep;
    Range units;
    Product input;
    Product recurrent;
  };

  void pack(const float* parameters, float* packed) const;

  RnnParam param_;
  RnnStack stack_;
  std::vector<Slice> slices_;
};

}  // namespace mxnet::core::kernels
