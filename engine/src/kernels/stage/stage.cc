#include "kernels/stage/stage.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/parallel.h"
#include "simd/loops.h"

namespace mxnet::core::kernels {
namespace {

// Less is not worth waking a thread for.
constexpr Index kLeastCycles = 10'000;

}  // namespace

// A thread reads all the weights of its filters, and all the input of its rows. Splitting by filter
// also moves the input and output rows between the cores' caches, possibly across dies.
std::vector<Part> parts_of(const Stage& stage) {
  const Index rows = stage.out.rows();
  const Index threads =
      std::clamp<Index>((rows * stage.row_cycles + stage.weight_bytes / 8) / kLeastCycles, 1,
                        threading::max_threads());
  const auto bands_for = [&](Index shares) { return std::min(threads / shares, stage.strips()); };
  const auto cycles = [&](Index shares) {
    const Index own_rows = rows * ceil_div(stage.strips(), bands_for(shares)) / stage.strips();
    const Index shared = (stage.row_cycles - stage.unshared_row_cycles) * own_rows;
    const Index data = stage.data.rows() * stage.data_row_bytes();
    const Index exchanged = shares > 1 ? data + rows * stage.out_row_bytes() : 0;
    return (shared + stage.weight_bytes / 8) / stage.most_shares *
               ceil_div(stage.most_shares, shares) +
           own_rows * stage.unshared_row_cycles + (data / 8 + exchanged / 4) / bands_for(shares);
  };
  Index shares = 1;
  for (Index more = 2; more <= std::min(threads, stage.most_shares); ++more) {
    if (cycles(more) < cycles(shares)) shares = more;
  }
  std::vector<Part> parts;
  for (Index band = 0; band < bands_for(shares); ++band) {
    const Range own = stage.rows_of(even_part({0, stage.strips()}, band, bands_for(shares)));
    for (Index share = 0; share < shares; ++share) parts.push_back({own, 0, share, shares});
  }
  return parts;
}

Image Image::of(const Shape& shape) {
  if (shape.size() == 5) return {shape[0] * shape[2], shape[3], shape[4], shape[1]};
  return {shape[0], shape[2], shape.size() > 3 ? shape[3] : 1, shape[1]};
}

Window Window::of(bool across, const Shape& kernel, const Shape& stride, const Shape& pad,
                  const Shape& dilate) {
  const auto of_axis = [axis = across ? 1U : 0U](const Shape& list, Index otherwise) {
    return axis < list.size() ? list[axis] : otherwise;
  };
  return {of_axis(kernel, 1), of_axis(stride, 1), of_axis(pad, 0), of_axis(dilate, 1)};
}

Range Stage::reads(Range rows) const {
  const auto row_for = [&](Index row, Index offset) {
    return row / out.height * data.height +
           std::clamp<Index>(down.start(row % out.height) + offset, 0, data.height);
  };
  return {row_for(rows.first, 0), row_for(rows.end - 1, down.extent())};
}

Index Stage::strips() const { return out.samples * ceil_div(out.height, strip); }

Range Stage::rows_of(Range strips) const {
  const Index each = ceil_div(out.height, strip);
  const auto row = [&](Index i) { return i / each * out.height + i % each * strip; };
  return {row(strips.first), row(strips.end)};
}

Range Stage::strips_of(Range rows) const {
  const Index each = ceil_div(out.height, strip);
  return {rows.first / out.height * each + rows.first % out.height / strip,
          rows.end / out.height * each + ceil_div(rows.end % out.height, strip)};
}

const void* Stage::addend_at(Index row, const void* whole) const {
  return byte_offset(whole, row * out.row_size() * element_bytes(addend_quant));
}

Range Stage::columns_of(const Part& part) const {
  const Range own = even_part({0, most_shares}, part.share, part.shares);
  const auto column = [&](Index share) {
    return ceil_div(out.channels, share_unit) * share / most_shares * share_unit;
  };
  return {column(own.first), std::min(out.channels, column(own.end))};
}

void Stage::for_each_chunk(const Operands& at, const Part& part,
                           const std::function<void(const Operands&, const Part&)>& body) const {
  const Index cached = micro::cache_bytes() / 8 * part.shares / (4 * out.row_size());
  const Range all = strips_of(part.rows);
  const Index chunks = parts_of_about(ceil_div(std::max(cached, least_rows), strip), all);
  for (Index i = 0; i < chunks; ++i) {
    Part chunk = part;
    chunk.rows = rows_of(even_part(all, i, chunks));
    Operands moved = at;
    moved.addend = addend_at(chunk.rows.first - part.rows.first, at.addend);
    moved.out = byte_offset(at.out, (chunk.rows.first - part.rows.first) * out_row_bytes());
    body(moved, chunk);
  }
}

Kernel kernel_of(std::string name, Stage stage, Packing packing) {
  const auto shared = std::make_shared<const Stage>(std::move(stage));
  const auto run = [shared, parts = parts_of(*shared)](const Operands& at) {
    for_each_block(static_cast<Index>(parts.size()), 1, [&](Index i, Index /*count*/) {
      const Part& part = parts.data()[i];
      shared->run({at.data, at.weights, at.bias, shared->addend_at(part.rows.first, at.addend),
                   byte_offset(at.out, part.rows.first * shared->out_row_bytes()), at.others},
                  part);
    });
  };
  return {std::move(name),
          {shared->reads_whole ? 1 : shared->data.channels, shared->data_quant},
          {shared->out.channels, shared->out_quant},
          std::move(packing),
          run,
          shared,
          shared->addend_quant};
}

void copy_rows(Index rows, Index columns, const float* in, Index in_row, float* out,
               Index out_row) {
  micro::kernels().map({rows,
                        columns,
                        {in, in_row, {}},
                        nullptr,
                        nullptr,
                        nullptr,
                        micro::kUnbounded,
                        {out, out_row, {}}});
}

void copy_bytes(Index rows, Index length, const void* in, Index in_row, void* out, Index out_row) {
  if (length == in_row && length == out_row) length *= std::exchange(rows, 1);
  // Short rows are copied in pieces of a fixed size, of which the last may overlap.
  const auto in_pieces = [=](auto constant) {
    constexpr Index kPiece = decltype(constant)::kIs;
    const auto* from = static_cast<const char*>(in);
    auto* to = static_cast<char*>(out);
    for (Index i = 0; i < rows; ++i, from += in_row, to += out_row) {
      for (Index at = 0; at + kPiece < length; at += kPiece)
        std::memcpy(to + at, from + at, kPiece);
      std::memcpy(to + length - kPiece, from + length - kPiece, kPiece);
    }
  };
  if (length >= 2 && length < 8) return in_pieces(simd::Constant<2>());
  if (length >= 8 && length < 32) return in_pieces(simd::Constant<8>());
  for (Index i = 0; i < rows; ++i) {
    std::memcpy(byte_offset(out, i * out_row), byte_offset(in, i * in_row),
                static_cast<std::size_t>(length));
  }
}

void interleave(const float* planes, Index plane, Index channels, Index pixels, float* out) {
  if (channels != 3)
    return micro::kernels().transpose(channels, pixels, planes, plane, out, channels);
  // Three channels would leave most of a SIMD transpose block empty.
  simd::run([=] {
    for (Index x = 0; x < pixels; ++x) {
      for (Index c = 0; c < 3; ++c) out[x * 3 + c] = planes[c * plane + x];
    }
  });
}

}  // namespace mxnet::core::kernels
