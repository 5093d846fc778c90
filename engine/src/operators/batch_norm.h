#pragma once

#include "operators/catalogue.h"

namespace mxnet::core {

/// Its inputs are data, gamma, beta, moving_mean and moving_var.
class BatchNormOperator final : public Differentiable {
 public:
  explicit BatchNormOperator(Attributes& attributes);

  Index axis() const { return param_.axis; }
  /// A copy that normalises the last axis (NHWC), fused with an activation that by_rows supports.
  /// The data must not be empty, and the node must have one output.
  OperatorPointer on_last_axis(const Activation& activation) const;

  std::size_t input_count() const override { return 5; }
  std::size_t output_count() const override { return shows_moments_ ? 3 : 1; }
  bool is_weight(std::size_t input) const override { return input > 0; }
  std::vector<std::size_t> mutated_inputs() const override { return {3, 4}; }
  bool completes() const override { return true; }
  Role role() const override { return mode() == Mode::kTrains || shows_moments_ ? Role() : param_; }
  Mode mode() const override { return global_ ? Mode::kNone : mode_; }

  Shapes infer_shapes(Shapes& inputs) const override;
  void forward(const Forward& call) const override;
  void backward(const Backward& call) const override;

 private:
  bool updates_in_forward(const Context& context) const;
  BatchNormBackwardMode batch_norm_mode(const Backward& call) const;
  void update_statistics(const std::vector<ArrayView>& inputs, const Moments& toward) const;

  BatchNormParam param_;
  Mode mode_;
  float momentum_;
  bool global_;
  bool shows_moments_;
  std::optional<Activation> fused_;
};

}  // namespace mxnet::core
