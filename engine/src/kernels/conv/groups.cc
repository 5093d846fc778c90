#include "base/buffers.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {
namespace {

// Each group's packed weights follow those of the one before, `step` floats apart.
Packing repeated(const Packing& one, Index groups, Index plain, Index step) {
  const auto each = [=](const Move& move, Index from, Index to) -> Move {
    if (!move) return {};
    return [=](const float* in, float* out) {
      for (Index i = 0; i < groups; ++i) move(in + i * from, out + i * to);
    };
  };
  Shape form{kGroups, groups};
  form.insert(form.end(), one.form.begin(), one.form.end());
  return {form, groups * step, each(one.pack, plain, step), each(one.unpack, step, plain)};
}

}  // namespace

Kernel by_groups(const Geometry& layer, Index groups, const Choose& choose) {
  Geometry narrow = layer;
  narrow.data.channels /= groups;
  narrow.out.channels /= groups;
  const Kernel one = choose(narrow);
  const Index step = whole_lines(one.packing.floats);
  Stage stage = *one.stage;
  stage.data = layer.data;
  stage.out = layer.out;
  stage.most_shares = groups;
  stage.share_unit = narrow.out.channels;
  stage.row_cycles *= groups;
  stage.unshared_row_cycles = 0;
  stage.weight_bytes *= groups;
  stage.run = [whole = stage, inner = one.stage, step](const Operands& all, const Part& part) {
    const Index groups = whole.most_shares, filters = inner->out.channels;
    const Index data_bytes = inner->data.channels * element_bytes(whole.data_quant);
    const Index addend_bytes = filters * element_bytes(whole.addend_quant);
    const Index out_bytes = filters * element_bytes(whole.out_quant);
    const Range own = even_part({0, groups}, part.share, part.shares);
    whole.for_each_chunk(all, part, [&](const Operands& at, const Part& chunk) {
      const Range read = whole.reads(chunk.rows);
      const Index in_pixels = read.size() * whole.data.width;
      const Index pixels = chunk.rows.size() * whole.out.width;
      const Index each = whole_lines(pixels * filters);
      const Buffer scratch = borrow(2 * each + floats_for(in_pixels * data_bytes));
      float *const out = scratch.get(), *const addend = out + each, *const data = addend + each;
      const char* first =
          byte_offset(at.data, (read.first - chunk.data_first) * whole.data_row_bytes());
      for (Index i = own.first; i < own.end; ++i) {
        copy_bytes(in_pixels, data_bytes, first + i * data_bytes, groups * data_bytes, data,
                   data_bytes);
        if (at.addend != nullptr) {
          copy_bytes(pixels, addend_bytes, byte_offset(at.addend, i * addend_bytes),
                     groups * addend_bytes, addend, addend_bytes);
        }
        inner->run({data, at.weights + i * step, at.bias + i * filters,
                    at.addend != nullptr ? addend : nullptr, out},
                   {chunk.rows, read.first});
        copy_bytes(pixels, out_bytes, out, out_bytes, byte_offset(at.out, i * out_bytes),
                   groups * out_bytes);
      }
    });
  };
  const Index plain = narrow.out.channels * narrow.data.channels * layer.taps();
  return kernel_of(one.name + " by groups", std::move(stage),
                   repeated(one.packing, groups, plain, step));
}

}  // namespace mxnet::core::kernels
