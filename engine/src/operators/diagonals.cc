// Diagonals and triangles of matrices.
#include <cmath>

#include "operators/matrices.h"

namespace mxnet::core {
namespace {

// Diagonal k of two axes becomes the last axis.
View diagonal_of(const Shape& data, Index k, Index first = -2, Index second = -1) {
  const std::size_t row = axis_of(first, data), column = axis_of(second, data);
  if (row == column) refuse("the two axes are the same");
  const Index top = std::max<Index>(-k, 0), left = std::max<Index>(k, 0);
  const Index length = std::max<Index>(0, std::min(data[row] - top, data[column] - left));
  View view(data);
  if (length > 0) view.offset = top * view.strides[row] + left * view.strides[column];
  view.extents.push_back(length);
  view.strides.push_back(view.strides[row] + view.strides[column]);
  for (Shape* list : {&view.extents, &view.strides})
    *list = without(without(*list, std::max(row, column)), std::min(row, column));
  return view;
}

Shape diagonal_matrices(const Shape& vectors, Index k) {
  const Index side = trailing(vectors, 1)[0] + std::abs(k);
  return joined(leading(vectors, 1), {side, side});
}

void spread_on_diagonal(const Forward& call, Index k) {
  fill(call.outputs[0], 0);
  diagonal_of(call.outputs[0].shape(), k).assign(call.inputs[0], call.outputs[0]);
}

ViewRule read_diagonal(Attributes& attributes, const char* name) {
  return [k = attributes.integer(name).value_or(0), first = attributes.integer("axis1").value_or(0),
          second = attributes.integer("axis2").value_or(1)](const Shape& data) {
    return diagonal_of(data, k, first, second);
  };
}

// A vector becomes a matrix, and anything else gives its diagonal.
Definition diag(Attributes& attributes) {
  const Index k = Attributes(attributes).integer("k").value_or(0);
  const ViewRule view = read_diagonal(attributes, "k");
  return {1, like_first,
          [=](Shapes& inputs) {
            return Shapes{inputs[0].size() == 1 ? diagonal_matrices(inputs[0], k)
                                                : view(inputs[0]).extents};
          },
          [=](const Forward& call) {
            const ArrayView& data = call.inputs[0];
            data.shape().size() == 1 ? spread_on_diagonal(call, k)
                                     : view(data.shape()).copy(data, call.outputs[0]);
          }};
}

Definition make_diagonal(Index k, bool flattens) {
  return {
      1, like_first,
      [=](Shapes& inputs) {
        return Shapes{diagonal_matrices(flattens ? Shape{element_count(inputs[0])} : inputs[0], k)};
      },
      [=](const Forward& call) { spread_on_diagonal(call, k); }};
}

Definition diagonal_sum(const ViewRule& view, bool of_logs, bool numpy) {
  return {1, of_logs ? TypeRule() : like_first,
          [=](Shapes& inputs) {
            return Shapes{with_an_axis(leading(view(inputs[0]).extents, 1), numpy)};
          },
          [=](const Forward& call) {
            const View own = view(call.inputs[0].shape());
            const Array values(call.inputs[0].type(), own.extents);
            own.copy(call.inputs[0], values);
            evaluate("_np_sum", {{"axis", "-1"}},
                     {of_logs ? evaluate("log", {}, {values}) : values}, call.outputs[0]);
          }};
}

// extracttrian, and its inverse. A lower triangle is packed by rows, and an upper one by columns.
Definition packed_triangle(Attributes& attributes, bool packs) {
  const Index offset = attributes.integer("offset").value_or(0), gap = std::abs(offset);
  const bool lower = (attributes.boolean("lower").value_or(true) && offset == 0) || offset < 0;
  const auto shapes = [=](Shapes& inputs) {
    const Index given = trailing(inputs[0], 1)[0];
    const Index rows =
        packs ? side_of(inputs[0]) - gap : truncated(std::sqrt(2 * static_cast<double>(given)));
    if (rows < 1 || (!packs && rows * (rows + 1) / 2 != given))
      refuse("A has shape " + to_string(inputs[0]) + ", which holds no such triangle");
    return Shapes{packs ? joined(leading(inputs[0], 2), {rows * (rows + 1) / 2})
                        : diagonal_matrices(joined(leading(inputs[0], 1), {rows}), gap)};
  };
  return {1, {}, shapes, [=](const Forward& call) {
            const Shape& whole = packs ? call.inputs[0].shape() : call.outputs[0].shape();
            const Index side = whole.back(), rows = side - gap;
            const float* const in = call.inputs[0].data();
            float* const out = call.outputs[0].data();
            if (!packs) fill(call.outputs[0], 0);
            for (Index matrix = 0, count = element_count(leading(whole, 2)), packed = 0;
                 matrix < count; ++matrix) {
              for (Index i = 0; i < rows; ++i) {
                const Index start = matrix * side * side + (gap + i) * (lower ? side : 1),
                            step = lower ? 1 : side;
                for (Index k = 0; k <= i; ++k, ++packed)
                  out[packs ? packed : start + k * step] = in[packs ? start + k * step : packed];
              }
            }
          }};
}

// A vector is repeated into a square first.
Definition lower_triangle(Attributes& attributes) {
  const auto shapes = [](Shapes& inputs) {
    require_rank("data", inputs[0], 1, kMostAxes);
    return Shapes{inputs[0].size() == 1 ? joined(inputs[0], inputs[0]) : inputs[0]};
  };
  return {1, like_first, shapes, [k = attributes.integer("k").value_or(0)](const Forward& call) {
            evaluate("broadcast_like", {}, {call.inputs[0], call.outputs[0]}, call.outputs[0]);
            keep_triangle(call.outputs[0], true, k);
          }};
}

}  // namespace

void add_diagonals(Catalogue& catalogue) {
  const auto offset = [](Attributes& given) { return given.integer("offset").value_or(0); };
  define(catalogue, {"diag", "_np_diag"}, diag);
  define_view(catalogue, "_np_diagonal",
              [](Attributes& given) { return read_diagonal(given, "offset"); });
  define_view(catalogue, "_linalg_extractdiag", [=](Attributes& given) {
    return [k = offset(given)](const Shape& data) { return diagonal_of(data, k); };
  });
  define(catalogue, "_linalg_makediag",
         [=](Attributes& given) { return make_diagonal(offset(given), false); });
  define(catalogue, "_np_diagflat",
         [](Attributes& given) { return make_diagonal(given.integer("k").value_or(0), true); });
  define(catalogue, "_np_trace", [](Attributes& given) {
    return diagonal_sum(read_diagonal(given, "offset"), false, true);
  });
  define(catalogue, "_linalg_sumlogdiag", [](Attributes& /*none*/) {
    return diagonal_sum([](const Shape& data) { return diagonal_of(data, 0); }, true, false);
  });
  define(catalogue, "_linalg_extracttrian",
         [](Attributes& given) { return packed_triangle(given, true); });
  define(catalogue, "_linalg_maketrian",
         [](Attributes& given) { return packed_triangle(given, false); });
  define(catalogue, "_npi_tril", lower_triangle);
}

}  // namespace mxnet::core
