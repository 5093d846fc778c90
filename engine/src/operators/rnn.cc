#include "mxnet_core/rnn.h"

#include "kernels/rnn/record.h"
#include "kernels/rnn/stepwise.h"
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
        has_lengths_(attributes.boolean("use_sequence_length").value_or(false)),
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
    variant_.projection = attributes.positive("projection_size");
    variant_.clips_nan = attributes.boolean("lstm_state_clip_nan").value_or(false);
    const auto low = attributes.real("lstm_state_clip_min"),
               high = attributes.real("lstm_state_clip_max");
    if (low.has_value() != high.has_value() || !(low <= high))
      refuse("lstm_state_clip_min and lstm_state_clip_max are not a pair of bounds");
    if (low && high) variant_.clip = {static_cast<float>(*low), static_cast<float>(*high)};
    if ((variant_.projection || variant_.clip) && param_.mode != RnnParam::kLstm)
      refuse("projection_size and state clipping are for lstm only");
  }

  std::size_t input_count() const override { return 2 + state_count() + (has_lengths_ ? 1 : 0); }
  bool is_index(std::size_t input) const override { return input == 2 + state_count(); }
  std::size_t output_count() const override { return shows_states_ ? 1 + state_count() : 1; }
  bool is_weight(std::size_t input) const override { return input == 1; }
  bool completes() const override { return true; }
  bool differentiable() const override {
    return !variant_.projection && !variant_.clip && !has_lengths_;
  }
  bool is_random() const override { return mode() == Mode::kTrains; }
  Role role() const override { return !differentiable() || is_random() ? Role() : param_; }
  Mode mode() const override { return dropout_ != 0 ? mode_ : Mode::kNone; }

  DTypes infer_types(const DTypes& inputs) const override {
    return Operator::infer_types({inputs.begin(), inputs.end() - (has_lengths_ ? 1 : 0)});
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    const RnnShapes plain = rnn_shapes(param_, inputs[0]);
    const RnnShapes shapes = variant_.projection
                                 ? projected_lstm_shapes(param_, *variant_.projection, inputs[0])
                                 : plain;
    complete("parameters", inputs[1], shapes.parameters);
    complete("state", inputs[2], shapes.state);
    if (state_count() > 1) complete("state_cell", inputs[3], plain.state);
    if (has_lengths_) complete("sequence_length", inputs.back(), {inputs[0][1]});
    Shapes outputs{shapes.out, shapes.state, plain.state};
    outputs.resize(output_count());
    return outputs;
  }

  void forward(const Forward& call) const override {
    RnnParam param = param_;
    if (trains(mode(), call.context)) {
      if (!differentiable())
        refuse("with a projection, clipping or lengths, dropout is not supported");
      param.dropout = dropout_;
      param.seed = call.context.draw_seed();
    }
    const auto record = call.context.records ? std::make_shared<RnnRecord>() : nullptr;
    call.saved = RnnCall{param, record};
    const RnnOutputs<Output> outputs{call.outputs[0], if_present(call.outputs, 1),
                                     if_present(call.outputs, 2)};
    if (differentiable()) return rnn_forward(param, as_inputs(call.inputs), outputs, record.get());
    std::vector<ArrayView> inputs = call.inputs;
    std::optional<ElementsAs<Index>> lengths;
    if (has_lengths_) {
      lengths.emplace(inputs.back());
      inputs.pop_back();
    }
    stepwise_forward(param, variant_, lengths ? lengths->data() : nullptr, as_inputs(inputs),
                     outputs);
  }

  void backward(const Backward& call) const override {
    if (!differentiable()) return Operator::backward(call);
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
  bool has_lengths_;
  RnnVariant variant_;
  bool shows_states_;
};

}  // namespace

void add_rnn(Catalogue& catalogue) { catalogue.add<RnnOperator>("RNN"); }

}  // namespace mxnet::core
