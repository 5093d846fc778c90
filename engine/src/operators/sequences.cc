// Operators on a batch of sequences, each of which may have a length of its own.
#include <algorithm>

#include "base/parallel.h"
#include "kernels/common/strided.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

enum Kind { kMask, kLast, kReverse };

// The first two axes are time and batch, or batch and time.
class SequenceOperator final : public TypeKeeping {
 public:
  SequenceOperator(Attributes& attributes, Kind kind)
      : kind_(kind),
        has_lengths_(attributes.boolean("use_sequence_length").value_or(false)),
        time_(attributes.choice("axis", {"0", "1"}) == "1" ? 1 : 0),
        value_(kind == kMask ? attributes.real("value").value_or(0) : 0) {}

  std::size_t input_count() const override { return has_lengths_ ? 2 : 1; }
  bool is_index(std::size_t input) const override { return input == 1; }
  bool completes() const override { return true; }

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("data", inputs[0], 2, kMostAxes);
    if (has_lengths_) complete("sequence_length", inputs[1], {inputs[0][1 - time_]});
    return {kind_ == kLast ? without(inputs[0], time_) : inputs[0]};
  }

  void forward(const Forward& call) const override {
    const ArrayView& data = call.inputs[0];
    const ArrayTarget& out = call.outputs[0];
    const Index steps = data.shape()[time_], batch = data.shape()[1 - time_];
    const Index width = extent_of(data.shape(), 2, data.shape().size());
    const Index bytes = width * size_of(data.type());
    Shape lengths(static_cast<std::size_t>(batch), steps);
    if (has_lengths_) convert(call.inputs[1], {lengths.data(), {batch}});
    for (const Index length : lengths) {
      if (length < (kind_ == kLast ? 1 : 0) || (kind_ != kMask && length > steps)) {
        refuse("a length of " + std::to_string(length) + " does not fit " + std::to_string(steps) +
               " steps");
      }
    }
    // Each row of the output is a row of the data, or is masked.
    const auto write = [&](Index row) {
      const bool by_time = time_ == 0 || kind_ == kLast;
      const Index sample = by_time ? row % batch : row / steps, length = lengths.data()[sample];
      const Index t = by_time ? row / batch : row % steps;
      auto* const to = bytes_of(out) + row * bytes;
      if (kind_ == kMask && t >= length) return fill({to, out.type(), {width}}, value_);
      const Index from = kind_ != kMask && t < length ? length - 1 - t : t;
      const Index source = time_ == 0 ? from * batch + sample : sample * steps + from;
      std::copy_n(bytes_of(data) + source * bytes, bytes, to);
    };
    for_each_block(kind_ == kLast ? batch : steps * batch, items_per_task(width),
                   [&](Index first, Index count) {
                     for (Index row = first; row < first + count; ++row) write(row);
                   });
  }

 private:
  Kind kind_;
  bool has_lengths_;
  std::size_t time_;
  double value_;
};

}  // namespace

void add_sequences(Catalogue& catalogue) {
  catalogue.add<SequenceOperator>("SequenceMask", kMask);
  catalogue.add<SequenceOperator>("SequenceLast", kLast);
  catalogue.add<SequenceOperator>("SequenceReverse", kReverse);
}

}  // namespace mxnet::core
