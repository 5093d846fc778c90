#include "mxnet_core/rnn.h"

#include "operator.h"

namespace mxnet::core::extension {
namespace {

template <typename View>
RnnInputs<View> as_inputs(const std::vector<View>& views) {
  return {views[0], views[1], views[2], if_present(views, 3)};
}

template <typename View>
RnnOutputs<View> as_outputs(const std::vector<View>& views) {
  return {views[0], if_present(views, 1), if_present(views, 2)};
}

class RnnOperator final : public Operator {
 public:
  explicit RnnOperator(Attributes& attributes)
      : mode_(attributes),
        dropout_(attributes.real("p").value_or(0)),
        shows_states_(attributes.boolean("state_outputs").value_or(false)) {
    param_.mode = required(
        "mode", attributes.choice<RnnParam::Mode>("mode", {{"lstm", RnnParam::kLstm},
                                                           {"gru", RnnParam::kGru},
                                                           {"rnn_relu", RnnParam::kRelu},
                                                           {"rnn_tanh", RnnParam::kTanh}}));
    param_.size = required("state_size", attributes.positive("state_size"));
    param_.layers = required("num_layers", attributes.positive("num_layers"));
    param_.bidirectional = attributes.boolean("bidirectional").value_or(false);
    if (param_.layers == 1) dropout_ = 0;
    param_.dropout = mode_.training() ? dropout_ : 0;
    // Gluon always gives these, and None or False unless they are wanted.
    for (const char* name : {"projection_size", "lstm_state_clip_min", "lstm_state_clip_max"}) {
      attributes.choice(name, {"None"});
    }
    for (const char* name : {"lstm_state_clip_nan", "use_sequence_length"}) {
      attributes.choice(name, {"False", "false", "0"});
    }
  }

  int input_count() const override { return 2 + state_count(); }
  int output_count() const override { return shows_states_ ? 1 + state_count() : 1; }
  const Mode* mode() const override { return dropout_ != 0 ? &mode_ : nullptr; }

  std::vector<Shape> infer_shapes(std::vector<Shape>& inputs) const override {
    const RnnShapes shapes = rnn_shapes(param_, inputs[0]);
    complete("parameters", inputs[1], shapes.parameters);
    complete("state", inputs[2], shapes.state);
    if (inputs.size() > 3) complete("state_cell", inputs[3], shapes.state);
    std::vector<Shape> outputs{shapes.out};
    outputs.resize(static_cast<std::size_t>(output_count()), shapes.state);
    return outputs;
  }

  void forward(const Forward& call) override {
    if (param_.dropout != 0) param_.seed = call.draw_seed();
    rnn_forward(param_, as_inputs(call.inputs), as_outputs(call.outputs));
  }

  void backward(const Backward& call) override {
    if (mode() != nullptr) mode_.require_known();
    rnn_backward(param_, as_outputs(call.grad_outputs), as_inputs(call.inputs),
                 as_inputs(call.grad_inputs));
  }

 private:
  int state_count() const { return param_.mode == RnnParam::kLstm ? 2 : 1; }

  RnnParam param_;
  Mode mode_;
  double dropout_;
  bool shows_states_;
};

}  // namespace

void add_rnn(Catalogue& catalogue) { catalogue.add<RnnOperator>("RNN"); }

}  // namespace mxnet::core::extension
