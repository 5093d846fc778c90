// Operators whose outputs' shapes depend on the values of their inputs.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "operators/defined.h"

namespace mxnet::core {
namespace {

Definition dynamic(std::size_t inputs, TypeRule types,
                   std::function<std::vector<Array>(const Views&)> compute) {
  return {inputs, std::move(types), {}, {}, std::move(compute)};
}

Array array_of(const Shape& numbers) {
  return converted({numbers, {static_cast<Index>(numbers.size())}}, DType::kInt64);
}

Definition boolean_mask(Attributes& attributes) {
  return dynamic(2, like_first,
                 [axis = attributes.integer("axis").value_or(0)](const Views& inputs) {
                   Shape mask = inputs[1].shape();
                   complete("index", mask, {inputs[0].shape()[axis_of(axis, inputs[0].shape())]});
                   return std::vector{evaluate("take", {{"axis", std::to_string(axis)}},
                                               {inputs[0], true_places(inputs[1])})};
                 })
      .with_indices({1});
}

// One row of coordinates for each element that is not zero.
std::vector<Array> nonzero(const Views& inputs) {
  const Shape shape = with_an_axis(inputs[0].shape(), false);
  const Array places = true_places(inputs[0]),
              out(DType::kInt64, {places.size(), static_cast<Index>(shape.size())});
  Shape place(shape.size());
  Index *row = out.data<Index>(), before = 0;
  for (const Index *next = places.data<Index>(), *end = next + places.size(); next != end;
       before = *next++) {
    place.back() += *next - before;
    for (std::size_t axis = shape.size() - 1; axis > 0 && place[axis] >= shape[axis]; --axis) {
      place[axis - 1] += place[axis] / shape[axis];
      place[axis] %= shape[axis];
    }
    for (const Index coordinate : place) *row++ = coordinate;
  }
  return {out};
}

// For the distinct rows in ascending order: where each first occurs, which each row is, and counts.
template <typename T>
Shapes distinct_rows(const T* values, Index rows, Index width) {
  // NaN sorts as the largest value, to keep a strict weak ordering.
  const auto less = [](T a, T b) {
    return a < b || (std::isnan(static_cast<double>(b)) && !std::isnan(static_cast<double>(a)));
  };
  using Keyed = std::pair<T, Index>;
  const auto before = [&](const Keyed& a, const Keyed& b) {
    if (width < 2 || less(a.first, b.first) || less(b.first, a.first))
      return less(a.first, b.first);
    const T *const x = values + a.second * width, *const y = values + b.second * width;
    return std::lexicographical_compare(x, x + width, y, y + width, less);
  };
  std::vector<Keyed> order;
  order.reserve(static_cast<std::size_t>(rows));
  for (Index i = 0; i < rows; ++i) order.emplace_back(width > 0 ? values[i * width] : T(), i);
  std::stable_sort(order.begin(), order.end(), before);
  Shape firsts, inverse(order.size()), counts;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || before(order[i - 1], order[i])) {
      firsts.push_back(order[i].second);
      counts.push_back(0);
    }
    ++counts.back();
    inverse.data()[order[i].second] = static_cast<Index>(firsts.size()) - 1;
  }
  return {firsts, inverse, counts};
}

// The usual case needs no indices, and so sorts faster.
Array distinct_integers(const ArrayView& data) {
  const Array all = converted(data, DType::kInt64);
  Index *const first = all.data<Index>(), *const end = first + all.size();
  std::sort(first, end);
  return converted({first, {std::unique(first, end) - first}}, data.type());
}

Definition unique(Attributes& attributes) {
  const std::optional<Index> axis = attributes.integer("axis");
  std::vector<bool> wanted;
  for (const char* name : {"return_index", "return_inverse", "return_counts"})
    wanted.push_back(attributes.boolean(name) == true);
  const std::size_t count =
      1 + static_cast<std::size_t>(std::count(wanted.begin(), wanted.end(), true));
  const auto compute = [=](const Views& inputs) {
    const ArrayView data = axis ? inputs[0] : reshaped(inputs[0], {inputs[0].size()});
    if (!axis && count == 1 && !is_float(data.type())) return std::vector{distinct_integers(data)};
    const std::string along = std::to_string(axis.value_or(0));
    const Array rows = evaluate("_np_moveaxis", {{"source", along}, {"destination", "0"}}, {data});
    Shapes found;
    with_element(data.type(), [&](auto zero) {
      found = distinct_rows(ElementsAs<decltype(zero)>(rows).data(), rows.shape()[0],
                            element_count(without(rows.shape(), 0)));
    });
    std::vector results{evaluate("take", {{"axis", along}}, {data, array_of(found[0])})};
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i]) results.push_back(array_of(found[i]));
    }
    return results;
  };
  return dynamic(
             1, [](const DTypes& inputs) { return DTypes{inputs[0], DType::kInt64}; }, compute)
      .with_outputs(count);
}

Definition bincount(Attributes& attributes) {
  const bool weighted = attributes.boolean("has_weights") == true;
  const auto types = [=](const DTypes& inputs) {
    // Stock also counts in 8 bits, if the input has those.
    return DTypes{weighted ? inputs[1] : inputs[0] == DType::kInt32 ? inputs[0] : DType::kInt64};
  };
  return dynamic(weighted ? 2 : 1, types,
                 [=, least = attributes.integer("minlength").value_or(0)](const Views& inputs) {
                   const ElementsAs<Index> bins(inputs[0]);
                   const Index count = inputs[0].size();
                   if (inputs.back().size() != count)
                     refuse("there is not one weight for each number");
                   Index length = std::max<Index>(least, 0);
                   for (Index i = 0; i < count; ++i) {
                     if (bins[i] < 0 || bins[i] >= kMostElements)
                       refuse("it cannot count " + std::to_string(bins[i]));
                     length = std::max(length, bins[i] + 1);
                   }
                   const Array out(types({inputs[0].type(), inputs.back().type()})[0], {length});
                   write_as<double>(out, [&](double* sums) {
                     std::fill_n(sums, length, 0.0);
                     const ElementsAs<double> weights(weighted ? inputs[1] : ArrayView(sums, {0}));
                     for (Index i = 0; i < count; ++i) sums[bins[i]] += weighted ? weights[i] : 1;
                   });
                   return std::vector{out};
                 })
      .with_indices({0});
}

}  // namespace

Array true_places(const ArrayView& mask) {
  const Array flags = converted(mask, DType::kBool), all(DType::kInt64, {mask.size()});
  const char* const flag = bytes_of(flags);
  Index *const places = all.data<Index>(), count = 0;
  for (Index i = 0; i < mask.size(); ++i) {
    places[count] = i;
    count += flag[i] != 0 ? 1 : 0;
  }
  return {all.memory(), DType::kInt64, {count}};
}

void add_selections(Catalogue& catalogue) {
  define(catalogue, "_contrib_boolean_mask", boolean_mask);
  define(catalogue, "_npx_nonzero",
         [](Attributes& /*none*/) { return dynamic(1, always({DType::kInt64}), nonzero); });
  define(catalogue, "_npi_unique", unique);
  define(catalogue, "_npi_bincount", bincount);
}

}  // namespace mxnet::core
