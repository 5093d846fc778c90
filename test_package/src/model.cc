// A small model, from the bytes of its two files, through Model and through the predict API.
#include <mxnet_core/model.h>

#include <algorithm>
#include <cstdint>

#include "smoke.h"
// After <cstdint>, which it needs and does not include.
#include <mxnet/c_predict_api.h>

namespace smoke {
namespace {

constexpr const char* kSymbol = R"json({"nodes": [
  {"op": "null", "name": "data", "inputs": []},
  {"op": "null", "name": "w", "inputs": []},
  {"op": "Convolution", "name": "conv", "inputs": [[0, 0], [1, 0]],
   "attrs": {"kernel": "(1, 1)", "num_filter": "8", "no_bias": "True"}},
  {"op": "relu", "name": "relu", "inputs": [[2, 0]]},
  {"op": "sum", "name": "sum", "inputs": [[3, 0]], "attrs": {"axis": "(2, 3)"}}],
  "heads": [[4, 0]]})json";

std::string params_of(const Array& weight) {
  std::string bytes;
  const auto append = [&](const auto&... numbers) {
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  };
  append(Index{0x112}, Index{0}, Index{1}, 0xF993FAC8U, 4);
  for (const Index extent : weight.shape) append(extent);
  append(1, 0, 0);
  for (const float value : weight.values) append(value);
  append(Index{1}, Index{5});
  return bytes + "arg:w";
}

Array by_definition(const Array& data, const Array& weight) {
  Array out({data.shape[0], 8});
  for (Index i = 0; i < out.size(); ++i) {
    for (Index pixel = 0; pixel < 20; ++pixel) {
      float sum = 0;
      for (Index c = 0; c < 3; ++c)
        sum += weight[i % 8 * 3 + c] * data[(i / 8 * 3 + c) * 20 + pixel];
      out[i] += std::max(sum, 0.0F);
    }
  }
  return out;
}

}  // namespace

void check_model() {
  const Array weight = random_array({8, 3, 1, 1}, 1), data = random_array({2, 3, 4, 5}, 2);
  const Array expected = by_definition(data, weight);
  const std::string params = params_of(weight);

  const core::Array result =
      core::Model::from_memory(kSymbol, params).run({{"data", data.in()}})[0];
  Array out(result.shape());
  std::copy_n(result.data(), result.size(), out.values.begin());
  expect_close("the model", out, expected, 1e-5F);

  const char* key = "data";
  const std::vector<std::uint32_t> ends{0, 4}, extents{2, 3, 4, 5};
  PredictorHandle predictor = nullptr;
  out = Array(expected.shape, kNaN);
  const bool failed = MXPredCreate(kSymbol, params.data(), static_cast<int>(params.size()), 1, 0, 1,
                                   &key, ends.data(), extents.data(), &predictor) != 0 ||
                      MXPredSetInput(predictor, key, data.values.data(), 120) != 0 ||
                      MXPredForward(predictor) != 0 ||
                      MXPredGetOutput(predictor, 0, out.values.data(), 16) != 0;
  MXPredFree(predictor);
  expect(!failed, MXGetLastError());
  expect_close("the predictor", out, expected, 1e-5F);
}

}  // namespace smoke
