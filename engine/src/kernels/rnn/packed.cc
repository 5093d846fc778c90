#include "kernels/rnn/packed.h"

#include "base/parallel.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {
namespace {

constexpr Index kSliceUnits = 64;
// The rows of the input that are multiplied together, ahead of their steps.
constexpr Index kRowsAhead = 384;
// Less is not worth a thread's wait at every step.
constexpr Index kLeastStepCycles = 2500;

}  // namespace

PackedRnn::Product::Product(Index rows, Index features, Index units, Fusion precision, Index first)
    : offset(first) {
  precision.int8 = precision.int8 && features <= kMostIntegerTerms;
  Kernel kernel =
      direct(Geometry(layers::FullyConnected{rows, features, units}), precision, {features});
  name = std::move(kernel.name);
  packing = std::move(kernel.packing);
  stage = std::move(kernel.stage);
}

void PackedRnn::Product::run(const float* packed, const float* data, Range rows, float* out) const {
  if (rows.size() > 0)
    stage->run({data, packed + offset, packed + bias(), nullptr, out}, {rows, 0});
}

// One run of one layer, in all its directions.
class PackedRnn::Layer {
 public:
  Layer(const PackedRnn& rnn, Index layer, const float* packed, const float* data, float* out)
      : layout_(rnn.stack_.layout(layer * rnn.stack_.directions())),
        count_(static_cast<Index>(rnn.slices_.size()) / rnn.param_.layers),
        slices_(rnn.slices_.data() + layer * count_),
        directions_(rnn.stack_.directions()),
        size_(whole_lines(rnn.stack_.state_size())),
        ahead_(std::min(layout_.steps, ceil_div(kRowsAhead, layout_.batch))),
        width_(gate_count(layout_.mode) * kSliceUnits),
        packed_(packed),
        data_(data),
        out_(out),
        states_(borrow(3 * directions_ * size_)),
        gates_(borrow(count_ * (ahead_ + 1) * layout_.batch * width_)) {
    const Stage& step = *slices_->recurrent.stage;
    const Index cycles = count_ * (layout_.batch * step.row_cycles + step.weight_bytes / 64);
    threads_ = std::clamp<Index>(cycles / kLeastStepCycles, 1, threading::max_threads());
  }

  /// The state before this step.
  float* state(Index direction, Index step) const {
    return states_.get() + (3 * direction + step % 2) * size_;
  }
  float* cell(Index direction) const { return states_.get() + (3 * direction + 2) * size_; }

  void run() const {
    Index step = 0;
    threading::with_threads_awake([&] {
      if (step % ahead_ == 0) multiply_inputs({step, std::min(layout_.steps, step + ahead_)});
      // Going back and forth, a thread starts with the weights that are still in its cache.
      share_out(threads_, step % 2 == 1, {0, layout_.batch},
                [&](Index slice, Range samples) { advance(step, slice, samples); });
      return ++step < layout_.steps;
    });
  }

 private:
  // Calls `body(slice, rows)`. The rows are cut too, if there are fewer slices than threads.
  template <typename Body>
  void share_out(Index threads, bool backwards, Range rows, const Body& body) const {
    const Index cuts = std::min(rows.size(), ceil_div(threads, count_));
    threads = std::min(threads, count_ * cuts);
    for_each_block(threads, 1, [&](Index thread, Index /*one*/) {
      const Range own = even_part({0, count_ * cuts}, thread, threads);
      for (Index i = 0; i < own.size(); ++i) {
        const Index task = backwards ? own.end - 1 - i : own.first + i;
        body(task / cuts, even_part(rows, task % cuts, cuts));
      }
    });
  }

  bool is_reversed(const Slice& slice) const { return slice.sweep % directions_ == 1; }

  // The slice's gates: the recurrent part for each sample, and then the input's part for each of
  // the steps ahead, in the order of time.
  float* gates(Index slice, Index row) const {
    const Index width = slices_[slice].input.stage->out.channels;
    return gates_.get() + slice * (ahead_ + 1) * layout_.batch * width_ + row * width;
  }

  void multiply_inputs(Range steps) const {
    const Index batch = layout_.batch, rows = steps.size() * batch;
    const Index cycles = count_ * rows * slices_->input.stage->row_cycles;
    const Index threads =
        std::clamp<Index>(cycles / (4 * kLeastStepCycles), 1, threading::max_threads());
    share_out(threads, false, {0, rows}, [&](Index i, Range own) {
      const Slice& slice = slices_[i];
      const Index first = (is_reversed(slice) ? layout_.steps - steps.end : steps.first) * batch;
      slice.input.run(packed_, data_, {first + own.first, first + own.end},
                      gates(i, batch + own.first));
    });
  }

  void advance(Index step, Index i, Range samples) const {
    const Slice& slice = slices_[i];
    const Index direction = slice.sweep % directions_, units = slice.units.size();
    const Index first_ahead = step - step % ahead_,
                end = std::min(layout_.steps, first_ahead + ahead_);
    const Index time = is_reversed(slice) ? layout_.steps - 1 - step : step;
    const Index place = is_reversed(slice) ? end - 1 - step : step - first_ahead;
    const float* const old = state(direction, step);
    slice.recurrent.run(packed_, old, samples, gates(i, samples.first));
    for (Index sample = samples.first; sample < samples.end; ++sample) {
      const Index at = sample * layout_.size + slice.units.first;
      float *const next = state(direction, step + 1) + at, *const own = cell(direction) + at;
      step_cell(layout_.mode, units, gates(i, (1 + place) * layout_.batch + sample),
                gates(i, sample), {old + at, own}, {next, own});
      const Index row = (time * layout_.batch + sample) * layout_.out_width;
      std::copy_n(next, units, out_ + row + direction * layout_.size + slice.units.first);
    }
  }

  SweepLayout layout_;
  Index count_;
  const Slice* slices_;
  Index directions_;
  Index size_;   ///< Of a state, in whole cache lines.
  Index ahead_;  ///< In steps.
  Index width_;  ///< The most gates of a slice.
  Index threads_;
  const float* packed_;
  const float* data_;
  float* out_;
  Buffer states_;
  Buffer gates_;
};

PackedRnn::PackedRnn(const RnnParam& param, const Shape& data, const Fusion& precision)
    : param_(param), stack_(param, data) {
  const Index count = ceil_div(param.size, kSliceUnits), lines = ceil_div(param.size, 16);
  for (Index sweep = 0; sweep < stack_.sweeps(); ++sweep) {
    for (Index i = 0; i < count; ++i) {
      const Range own = even_part({0, lines}, i, count);
      const Range units{16 * own.first, std::min(param.size, 16 * own.end)};
      const Index width = gate_count(param.mode) * units.size();
      const Product input(data[0] * data[1], stack_.layout(sweep).features, width, precision,
                          slices_.empty() ? 0 : slices_.back().recurrent.end());
      slices_.push_back(
          {sweep, units, input, {data[1], param.size, width, precision, input.end()}});
    }
  }
}

Packing PackedRnn::packing() const {
  Shape form{kRecurrent, param_.mode, param_.size, param_.layers, stack_.directions()};
  for (const Product* product : {&slices_[0].input, &slices_.back().recurrent})
    form.insert(form.end(), product->packing.form.begin(), product->packing.form.end());
  return {form, slices_.back().recurrent.end(),
          [rnn = *this](const float* in, float* out) { rnn.pack(in, out); }};
}

void PackedRnn::pack(const float* parameters, float* packed) const {
  for (const Slice& slice : slices_) {
    const Index units = slice.units.size();
    const auto own_rows = [&](const float* all, Index columns, float* out) {
      copy_rows(gate_count(param_.mode), units * columns, all + slice.units.first * columns,
                param_.size * columns, out, units * columns);
    };
    const auto pack_product = [&](const Product& product, const float* weights, const float* bias) {
      const Index features = product.stage->data.channels;
      const Buffer rows = borrow(product.stage->out.channels * features);
      own_rows(weights, features, rows.get());
      product.packing.pack(rows.get(), packed + product.offset);
      own_rows(bias, 1, packed + product.bias());
    };
    const SweepWeights<const float> weights = stack_.weights(slice.sweep, parameters);
    pack_product(slice.input, weights.input, weights.input_bias);
    pack_product(slice.recurrent, weights.recurrent, weights.recurrent_bias);
  }
}

void PackedRnn::run(const float* packed, const RnnInputs<const float*>& in,
                    const RnnOutputs<float*>& out) const {
  const Index size = stack_.state_size(), directions = stack_.directions();
  Buffer below;
  for (Index number = 0; number < param_.layers; ++number) {
    const Buffer above = number + 1 < param_.layers ? stack_.room_for_output() : nullptr;
    const Layer layer(*this, number, packed, below ? below.get() : in.data,
                      above ? above.get() : out.out);
    for (Index i = 0, at = number * directions * size; i < directions; ++i, at += size) {
      std::copy_n(in.state + at, size, layer.state(i, 0));
      if (in.cell) std::copy_n(*in.cell + at, size, layer.cell(i));
    }
    layer.run();
    for (Index i = 0, at = number * directions * size; i < directions; ++i, at += size) {
      if (out.state) std::copy_n(layer.state(i, stack_.layout(0).steps), size, *out.state + at);
      if (out.cell) std::copy_n(layer.cell(i), size, *out.cell + at);
    }
    below = above;
  }
}

}  // namespace mxnet::core::kernels
