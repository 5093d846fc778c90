// A Deconvolution with the stride s reaches each output through only every s-th tap. The outputs
// that share their taps form a "phase", which is an ordinary convolution of the input.
#include "base/buffers.h"
#include "kernels/common/strided.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/panels.h"

namespace mxnet::core::kernels {
namespace {

// Each phase reads the input again.
constexpr Index kMostPhases = 64;

// A phase along one axis.
struct PhaseAxis {
  PhaseAxis(const Window& whole, Index extent, Index first_output)
      : first(first_output), stride(whole.stride), count(before(extent)) {
    const Index first_tap = (first + whole.pad) % stride;
    window.kernel = ceil_div(whole.kernel - first_tap, stride);
    window.pad = window.kernel - 1 - (first + whole.pad) / stride;
    last_tap = first_tap + (window.kernel - 1) * stride;
  }

  // How many of its outputs come before this place.
  Index before(Index place) const { return ceil_div(place - first, stride); }

  Index first;
  Index stride;
  Index count;
  Window window;
  Index last_tap;
};

struct Phase {
  PhaseAxis down;
  PhaseAxis across;
  Kernel kernel;
  Index offset;  ///< Of its packed weights.
};

// The weights are (channels, filters, taps).
Packing packing_of(const std::vector<Phase>& phases, const Geometry& layer, Index floats) {
  Shape form{kPhases};
  for (const Phase& phase : phases) {
    form.insert(form.end(), {phase.down.last_tap, phase.across.last_tap});
    form.insert(form.end(), phase.kernel.packing.form.begin(), phase.kernel.packing.form.end());
  }
  const auto pack = [phases, layer](const float* in, float* out) {
    const Index filters = layer.data.channels, taps = layer.taps(), width = layer.across.kernel;
    for (const auto& [down, across, kernel, offset] : phases) {
      const Shape shape{filters, layer.out.channels, down.window.kernel, across.window.kernel};
      const Buffer own = allocate(element_count(shape));
      Strided(shape, {taps, filters * taps, -down.stride * width, -across.stride})
          .gather_all(in + down.last_tap * width + across.last_tap, 4, element_count(shape),
                      own.get());
      kernel.packing.pack(own.get(), out + offset);
    }
  };
  return {form, floats, pack};
}

void run_phase(const Phase& phase, const Stage& whole, const Operands& at, const Part& part) {
  const Image& out = whole.out;
  const PhaseAxis &down = phase.down, &across = phase.across;
  const auto own_row = [&](Index row) {
    return row / out.height * down.count + down.before(row % out.height);
  };
  const Range rows{own_row(part.rows.first), own_row(part.rows.end)};
  if (rows.size() == 0) return;
  const Stage& inner = *phase.kernel.stage;
  const Buffer results = borrow(rows.size() * inner.out.row_size());
  inner.run({at.data, at.weights + phase.offset, at.bias, nullptr, results.get()},
            {rows, 0, part.share, part.shares});
  const Range columns = whole.columns_of(part);
  const Index element = element_bytes(whole.out_quant), pixel = out.channels * element;
  for (Index row = rows.first; row < rows.end; ++row) {
    const Index y = row / down.count * out.height + down.first + row % down.count * down.stride;
    const Index from = (row - rows.first) * across.count * pixel;
    const Index to = ((y - part.rows.first) * out.width + across.first) * pixel;
    copy_bytes(across.count, columns.size() * element,
               byte_offset(results.get(), from + columns.first * element), pixel,
               byte_offset(at.out, to + columns.first * element), across.stride * pixel);
  }
}

}  // namespace

bool has_phases(const ConvolutionParam& param, const Shape& weight) {
  if (weight.size() > 4 || param.groups != 1 || element_count(param.dilate) != 1 ||
      element_count(param.stride) > kMostPhases) {
    return false;
  }
  const Shape kernel(weight.begin() + 2, weight.end());
  // Otherwise a phase would have no taps, or would need negative padding.
  const auto fits = [&](bool across) {
    const Window window = Window::of(across, kernel, param.stride, param.pad);
    return window.pad + window.stride <= window.kernel;
  };
  return fits(false) && fits(true);
}

Kernel by_phases(const layers::Convolution& layer, const Choose& choose) {
  const Geometry whole(layer);
  const Image &data = whole.out, &out = whole.data;
  std::vector<Phase> phases;
  Index floats = 0;
  for (Index y = 0; y < std::min(out.height, whole.down.stride); ++y) {
    for (Index x = 0; x < std::min(out.width, whole.across.stride); ++x) {
      const PhaseAxis down(whole.down, out.height, y), across(whole.across, out.width, x);
      const Image own{out.samples, down.count, across.count, out.channels};
      phases.push_back({down, across, choose({data, own, down.window, across.window}), floats});
      floats += whole_lines(phases.back().kernel.packing.floats);
    }
  }
  Stage stage = *phases[0].kernel.stage;
  stage.out = out;
  stage.reads_whole = true;
  stage.strip = whole.down.stride;
  stage.least_rows *= whole.down.stride;
  stage.row_cycles *= whole.across.stride;
  stage.unshared_row_cycles *= whole.across.stride;
  stage.weight_bytes = 4 * floats;
  stage.run = [phases, all = stage](const Operands& operands, const Part& part) {
    all.for_each_chunk(operands, part, [&](const Operands& at, const Part& chunk) {
      for (const Phase& phase : phases) run_phase(phase, all, at, chunk);
    });
  };
  Kernel kernel = kernel_of(phases[0].kernel.name + " by phases", std::move(stage),
                            packing_of(phases, whole, floats));
  kernel.data.block = data.channels;
  return kernel;
}

}  // namespace mxnet::core::kernels
