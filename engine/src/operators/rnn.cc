#include "mxnet_core/rnn.h"

#include "kernels/rnn/projected_lstm.h"
#include "kernels/rnn/record.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

template <typename Void>
auto as_inputs(const std::vector<BasicArrayView<Void>>& views) {
  return RnnInputs<decltype(views[0].floats())>{views[0], views[1], views[2], if_present(views, 3)};
}

struct RnnCall {
  RnnParam param;
  std::shared_ptr<RnnRecord> record;
};

class RnnOperator final : public Operator {
 public:
  explicit RnnOperator(Attributes& attributes)
      : mode_(read_mode(attributes)),
        dropout_(attributes.real("p").value_or(0)),
        projection_(attributes.positive("projection_size")),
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
    if (projection_ && param_.mode != RnnParam::kLstm) refuse("projection_size is for lstm only");
    // Gluon always passes these, as None or False when they are unused.
    for (const char* name : {"lstm_state_clip_min", "lstm_state_clip_max"}) {
      attributes.choice(name, {"None"});
    }
    for (const char* name : {"lstm_state_clip_nan", "use_sequence_length"}) {
      attributes.choice(name, {"False", "false", "0"});
    }
  }

  std::size_t input_count() const override { return 2 + state_count(); }
  std::size_t output_count() const override { return shows_states_ ? 1 + state_count() : 1; }
  bool is_weight(std::size_t input) const override { return input == 1; }
  bool completes() const override { return true; }
  bool differentiable() const override { return !projection_; }
  bool is_random() const override { return mode() == Mode::kTrains; }
  Role role() const override { return projection_ || is_random() ? Role() : param_; }
  Mode mode() const override { return dropout_ != 0 ? mode_ : Mode::kNone; }

  Shapes infer_shapes(Shapes& inputs) const override {
    const RnnShapes plain = rnn_shapes(param_, inputs[0]);
    const RnnShapes shapes =
        projection_ ? projected_lstm_shapes(param_, *projection_, inputs[0]) : plain;
    complete("parameters", inputs[1], shapes.parameters);
    complete("state", inputs[2], shapes.state);
    if (inputs.size() > 3) complete("state_cell", inputs[3], plain.state);
    Shapes outputs{shapes.out, shapes.state, plain.state};
    outputs.resize(output_count());
    return outputs;
  }

  void forward(const Forward& call) const override {
    RnnParam param = param_;
    if (trains(mode(), call.context)) {
      if (projection_) refuse("with projection_size, dropout is not supported");
      param.dropout = dropout_;
      param.seed = call.context.draw_seed();
    }
    const auto record = call.context.records ? std::make_shared<RnnRecord>() : nullptr;
    call.saved = RnnCall{param, record};
    const RnnOutputs<Output> outputs{call.outputs[0], if_present(call.outputs, 1),
                                     if_present(call.outputs, 2)};
    projection_ ? projected_lstm_forward(param, *projection_, as_inputs(call.inputs), outputs)
                : rnn_forward(param, as_inputs(call.inputs), outputs, record.get());
  }

  void backward(const Backward& call) const override {
    if (projection_) return Operator::backward(call);
    const auto state = [&](std::size_t i) {
      return i < call.grad_outputs.size() ? std::optional(call.grad_outputs[i]) : std::nullopt;
    };
    const auto& [param, record] = std::any_cast<const RnnCall&>(call.saved);
    rnn_backward(param, {call.grad_outputs[0], state(1), state(2)}, as_inputs(call.inputs),
                 as_inputs(call.grad_inputs), record.get());
  }

 private:
  std::size_t state_count() const { return param_.mode == RnnParam::kLstm ? 2 : 1; }

  RnnParam param_;
  Mode mode_;
  double dropout_;
  std::optional<Index> projection_;
  bool shows_states_;
};

}  // namespace

void add_rnn(Catalogue& catalogue) { catalogue.add<RnnOperator>("RNN"); }

}  // namespace mxnet::core
