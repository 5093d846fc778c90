#include "kernels/stage/formula.h"

#include <utility>

#include "base/buffers.h"
#include "base/parallel.h"

namespace mxnet::core::kernels {
namespace {

constexpr Index kSpan = 1024;
// A rough cost of one term on one vector.
constexpr Index kTermCycles = 3;

}  // namespace

// The formula with its scratch memory laid out.
class Formula::Runner {
 public:
  Runner(const Formula& formula, QuantParams from, QuantParams to)
      : values_(formula.values_), to_(to) {
    values_[0].quant = from;
    join_chains();
    Shape idle;
    for (Id id = 0; id < values_.size(); ++id) {
      const Value& value = values_[id];
      if (value.is_absorbed) {
        places_.push_back(0);
        continue;
      }
      most_inputs_ = std::max(most_inputs_, value.inputs.size());
      const bool reuses = value.function && !idle.empty();
      places_.push_back(reuses ? idle.back() : floats_);
      if (reuses) {
        idle.pop_back();
      } else if (value.function || !in_float32(value.quant) || !value.view.dense()) {
        floats_ += value.function ? kSpan : 2 * kSpan;
      }
      for (Id earlier = 0; earlier < id; ++earlier) {
        if (values_[earlier].function && !values_[earlier].is_absorbed &&
            values_[earlier].last_reader == id)
          idle.push_back(places_[earlier]);
      }
    }
  }

  Index cycles(Index count) const {
    return ceil_div(count, micro::kernels().lanes) * kTermCycles *
           static_cast<Index>(values_.size());
  }

  // Computes `runs` runs of `count` elements, which are `step` apart and start at element `first`
  // of the whole result. `data` and `out` point at that element.
  void run(Index first, Index count, Index runs, Index step, const void* data,
           const void* const* others, void* out) const {
    if (count == step) count *= std::exchange(runs, 1);
    const Buffer scratch = borrow(floats_);
    std::vector<const float*> blocks(values_.size() + most_inputs_);
    const float** const inputs = blocks.data() + values_.size();
    Shape tiled(values_.size(), -1);
    for (Index run = 0; run < runs; ++run) {
      for (Index at = run * step, end = at + count; at < end; at += kSpan) {
        const Index size = std::min(kSpan, end - at);
        void* const result = byte_offset(out, at * element_bytes(to_));
        const void* const* other = others;
        for (Id id = 0; id < values_.size(); ++id) {
          const Value& value = values_[id];
          float* own = scratch.get() + places_[id];
          if (!value.function) {
            blocks[id] = id == 0 ? read(value, data, at, size, own, tiled[id])
                                 : read(value, *other++, first + at, size, own, tiled[id]);
            continue;
          }
          if (value.is_absorbed) continue;
          for (std::size_t i = 0; i < value.inputs.size(); ++i) inputs[i] = blocks[value.inputs[i]];
          const bool is_last = id + 1 == values_.size();
          compute(value, size, inputs, own, is_last ? result : own, is_last ? to_ : QuantParams());
          blocks[id] = own;
        }
      }
    }
  }

 private:
  // Appends each instruction to the chain of the term before it, if nothing else reads that.
  void join_chains() {
    Id before = 0;
    for (Id id = 1; id < values_.size(); ++id) {
      Value& term = values_[id];
      if (!term.function) continue;
      Value& earlier = values_[before];
      const Id input = std::exchange(before, id);
      if (term.chain.empty() || earlier.chain.empty() || earlier.last_reader != id) continue;
      micro::Instruction step = term.chain[0];
      const bool commutes =
          step.code == micro::Instruction::kAdd || step.code == micro::Instruction::kMultiply;
      const Id other = term.inputs[term.inputs[0] == input ? term.inputs.size() - 1 : 0];
      if ((term.inputs[0] != input && !commutes) || (step.operand != 0 && other == input)) continue;
      term.inputs = earlier.inputs;
      if (step.operand != 0) {
        step.operand = term.inputs.size();
        term.inputs.push_back(other);
      }
      term.chain = earlier.chain;
      term.chain.push_back(step);
      earlier.is_absorbed = true;
      for (const Id read : term.inputs)
        values_[read].last_reader = std::max(values_[read].last_reader, id);
    }
  }

  static void compute(const Value& term, Index count, const float* const* in, float* scratch,
                      void* out, QuantParams to) {
    if (!term.chain.empty()) {
      const micro::Instruction* const first = term.chain.data();
      return micro::kernels().chain({count, first, first + term.chain.size(), in, out, to});
    }
    if (in_float32(to)) return term.function(count, in, static_cast<float*>(out));
    term.function(count, in, scratch);
    micro::kernels().chain({count, nullptr, nullptr, &scratch, out, to});
  }

  // An operand that repeats, such as one value for each channel, is tiled into `scratch` only once.
  // `tiled` is the number of the run of repeats that `scratch` holds.
  static const float* read(const Value& operand, const void* data, Index first, Index count,
                           float* scratch, Index& tiled) {
    if (!in_float32(operand.quant)) {
      const micro::Source in{byte_offset(data, first * element_bytes(operand.quant)), 0,
                             operand.quant};
      micro::kernels().map(
          {1, count, in, nullptr, nullptr, nullptr, micro::kUnbounded, {scratch, 0, {}}});
      return scratch;
    }
    const auto* const floats = static_cast<const float*>(data);
    const Strided& view = operand.view;
    if (view.dense()) return floats + first;
    const auto [period, length] = view.repeats();
    const Index run = first / length;
    if (period > kSpan || (first + count - 1) / length != run) {
      tiled = -1;
      return view.read(floats, first, count, scratch);
    }
    if (std::exchange(tiled, run) != run)
      view.gather(floats, 4, run * length, std::min(length, kSpan + period), scratch);
    return scratch + first % period;
  }

  std::vector<Value> values_;
  QuantParams to_;
  Shape places_;  ///< Each value's offset in the scratch memory.
  Index floats_ = 0;
  std::size_t most_inputs_ = 0;
};

Formula::Formula(Shape shape, Index block) : shape_(std::move(shape)), block_(block) {
  add_operand(shape_, {});
}

Formula::Id Formula::add_operand(const Shape& shape, QuantParams quant) {
  Shape extents = shape_, strides = broadcast_strides(shape, shape_);
  if (element_count(shape) == element_count(shape_)) {
    extents = {element_count(shape)};
    strides = {1};
  } else if (block_ != 1) {
    extents.push_back(block_);
    strides.push_back(strides[1]);
    extents[1] /= block_;
    strides[1] *= block_;
  }
  values_.push_back({Strided(extents, strides), quant});
  return values_.size() - 1;
}

Formula::Id Formula::add_term(BlockFunction function, std::optional<micro::Instruction> instruction,
                              std::vector<Id> inputs) {
  for (const Id input : inputs) values_[input].last_reader = values_.size();
  values_.push_back({Strided({1}, {1}), {}, std::move(function), std::move(inputs)});
  if (instruction) values_.back().chain = {*instruction};
  return values_.size() - 1;
}

Kernel Formula::alone(QuantParams from, QuantParams to) const {
  const Runner runner(*this, from, to);
  if (shape_.size() < 3 || shape_.size() > 5 || block_ != shape_[1] || block_ == 1) {
    const auto run = [=, size = element_count(shape_)](const Operands& at) {
      for_each_block(size, 4 * kBlock, [&](Index first, Index count) {
        runner.run(first, count, 1, 0, byte_offset(at.data, first * element_bytes(from)), at.others,
                   byte_offset(at.out, first * element_bytes(to)));
      });
    };
    return {"", {block_, from}, {block_, to}, {}, run};
  }
  const Image image = Image::of(shape_);
  Stage stage{image, image, {}, from, {}, to};
  stage.row_cycles = runner.cycles(image.row_size());
  stage.run = [=, row = image.row_size()](const Operands& at, const Part& part) {
    const Index skipped = (part.rows.first - part.data_first) * row * element_bytes(from);
    runner.run(part.rows.first * row, part.rows.size() * row, 1, 0, byte_offset(at.data, skipped),
               at.others, at.out);
  };
  return kernel_of("", std::move(stage));
}

Kernel Formula::after(const Stage& first, QuantParams to) const {
  const Runner runner(*this, {}, to);
  Stage stage = first;
  stage.out_quant = to;
  stage.row_cycles += runner.cycles(stage.out.row_size());
  stage.run = [runner, layer = first.run, whole = stage](const Operands& all, const Part& part) {
    const Image& out = whole.out;
    const Range own = whole.columns_of(part);
    whole.for_each_chunk(all, part, [&](Operands at, const Part& chunk) {
      void* const result = byte_offset(at.out, own.first * element_bytes(whole.out_quant));
      const Buffer floats =
          in_float32(whole.out_quant) ? nullptr : borrow(chunk.rows.size() * out.row_size());
      if (floats) at.out = floats.get();
      layer(at, chunk);
      runner.run(chunk.rows.first * out.row_size() + own.first, own.size(),
                 chunk.rows.size() * out.width, out.channels, byte_offset(at.out, own.first * 4),
                 at.others, result);
    });
  };
  return kernel_of("", std::move(stage));
}

}  // namespace mxnet::core::kernels
