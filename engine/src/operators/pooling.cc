#include "mxnet_core/pooling.h"

#include <numeric>

#include "base/parallel.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

class PoolingOperator final : public Differentiable {
 public:
  explicit PoolingOperator(Attributes& attributes)
      : layout_(attributes.choice("layout", {"NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"})) {
    using P = PoolingParam;
    param_.type =
        attributes
            .choice<P::Type>(
                "pool_type",
                {{"max", P::kMax}, {"avg", P::kAverage}, {"sum", P::kSum}, {"lp", P::kLp}})
            .value_or(P::kMax);
    param_.convention =
        attributes
            .choice<P::Convention>("pooling_convention",
                                   {{"valid", P::kValid}, {"full", P::kFull}, {"same", P::kSame}})
            .value_or(P::kValid);
    param_.kernel = attributes.integers("kernel").value_or(Shape());
    param_.stride = attributes.integers("stride").value_or(Shape());
    param_.pad = attributes.integers("pad").value_or(Shape());
    param_.global = attributes.boolean("global_pool").value_or(false);
    param_.count_include_pad = attributes.boolean("count_include_pad").value_or(true);
    param_.channels_last = layout_ && layout_->back() == 'C';
    if (param_.type == P::kLp) param_.p = required("p_value", attributes.integer("p_value"));
    attributes.ignore({"cudnn_off", "p_value"});
  }

  Role role() const override { return param_; }

  Shapes infer_shapes(Shapes& inputs) const override {
    if (layout_ && layout_->size() != inputs[0].size()) {
      refuse("layout=" + *layout_ + " does not fit data of shape " + to_string(inputs[0]));
    }
    return {pooling_shape(param_, inputs[0])};
  }

  void forward(const Forward& call) const override {
    pooling_forward(param_, call.inputs[0], call.outputs[0]);
  }

  void backward(const Backward& call) const override {
    pooling_backward(param_, call.grad_outputs[0], call.inputs[0], call.outputs[0],
                     call.grad_inputs[0]);
  }

 private:
  PoolingParam param_;
  std::optional<std::string> layout_;
};

// Averages over as many windows as `output_size` says.
class AdaptivePoolingOperator final : public Operator {
 public:
  explicit AdaptivePoolingOperator(Attributes& attributes)
      : size_(attributes.integers("output_size").value_or(Shape())) {
    if (size_.size() < 2) size_.resize(2, size_.empty() ? 1 : size_[0]);
    if (size_.size() > 2 || size_[0] < 1 || size_[1] < 1) {
      refuse("output_size is " + to_string(size_) + ", expected one or two positive numbers");
    }
  }

  Role role() const override {
    PoolingParam whole;
    whole.type = PoolingParam::kAverage;
    whole.global = true;
    return size_ == Shape{1, 1} ? Role(whole) : Role();
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("data", inputs[0], 4, 4);
    return {{inputs[0][0], inputs[0][1], size_[0], size_[1]}};
  }

  OperatorPointer channels_last(const Shape& /*data*/) const override {
    return copy_with(*this, &AdaptivePoolingOperator::first_axis_, 1);
  }

  // The rows of a window are added first, for all the windows beside it.
  void forward(const Forward& call) const override {
    const Shape& shape = call.inputs[0].shape();
    const Index height = shape[first_axis_], width = shape[first_axis_ + 1];
    const Index channels = extent_of(shape, first_axis_ + 2, 4), row = width * channels;
    const Index block = items_per_task(row * (1 + height / size_[0]));
    for_each_block(
        extent_of(shape, 0, first_axis_) * size_[0], block, [&](Index first, Index count) {
          std::vector<double> sums(static_cast<std::size_t>(row + channels));
          double *const columns = sums.data(), *const total = columns + row;
          float* out = call.outputs[0].data() + first * size_[1] * channels;
          for (Index i = first; i < first + count; ++i) {
            const auto [top, rows] = window(i % size_[0], size_[0], height);
            add_rows(call.inputs[0].data() + (i / size_[0] * height + top) * row, rows, row,
                     columns);
            for (Index x = 0; x < size_[1]; ++x) {
              const auto [left, pixels] = window(x, size_[1], width);
              add_rows(columns + left * channels, pixels, channels, total);
              for (Index c = 0; c < channels; ++c)
                *out++ = static_cast<float>(total[c] / static_cast<double>(rows * pixels));
            }
          }
        });
  }

 private:
  // Its start and its length.
  static std::pair<Index, Index> window(Index place, Index windows, Index extent) {
    const Index first = place * extent / windows;
    return {first, ((place + 1) * extent + windows - 1) / windows - first};
  }

  template <typename T>
  static void add_rows(const T* in, Index rows, Index columns, double* sums) {
    if (columns == 1) return void(*sums = std::accumulate(in, in + rows, 0.0));
    std::fill_n(sums, columns, 0.0);
    for (Index y = 0; y < rows; ++y, in += columns) {
      for (Index x = 0; x < columns; ++x) sums[x] += in[x];
    }
  }

  std::size_t first_axis_ = 2;  ///< Of the height and the width.
  Shape size_;
};

}  // namespace

void add_pooling(Catalogue& catalogue) {
  catalogue.add<PoolingOperator>("Pooling");
  catalogue.add<AdaptivePoolingOperator>("_contrib_AdaptiveAvgPooling2D");
}

}  // namespace mxnet::core
