// Usage: replay FOLDER...
// Runs each folder's model on its inputs, from two threads, and prints its largest error against
// the outputs that stock MXNet gave.
#include <mxnet_core/model.h>

#include <cmath>
#include <cstdio>
#include <future>

namespace core = mxnet::core;

namespace {

double error_of(const core::Array& actual, const core::Array& expected) {
  if (actual.shape() != expected.shape() || actual.type() != expected.type()) return HUGE_VAL;
  const core::Array a = converted(actual, core::DType::kFloat64),
                    e = converted(expected, core::DType::kFloat64);
  double error = 0, largest = 1e-30;
  for (core::Index i = 0; i < a.size(); ++i) {
    const double ours = a.data<double>()[i], theirs = e.data<double>()[i];
    if (ours == theirs || (std::isnan(ours) && std::isnan(theirs))) continue;
    error = std::isfinite(ours - theirs) ? std::fmax(error, std::fabs(ours - theirs)) : HUGE_VAL;
  }
  for (core::Index i = 0; i < e.size(); ++i) {
    if (std::isfinite(e.data<double>()[i]))
      largest = std::fmax(largest, std::fabs(e.data<double>()[i]));
  }
  return error / largest;
}

double replay(const std::filesystem::path& folder) {
  const auto model = core::Model::load(folder / "model-symbol.json", folder / "model-0000.params");
  const auto arrays = core::load_arrays(folder / "inputs.params");
  const auto expected = core::load_arrays(folder / "expected.params");
  core::Model::Inputs inputs;
  for (const core::NamedArray& one : arrays) inputs.emplace(one.name, one.array);
  const auto run = [&](const core::Model& own) {
    const std::vector<core::Array> outputs = own.run(inputs);
    double error = outputs.size() == expected.size() ? 0 : HUGE_VAL;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      error = std::fmax(error, error_of(outputs[i], expected.at(i).array));
    return error;
  };
  std::future<double> other = std::async(std::launch::async, run, model.with_threads(1));
  const double own = run(model);
  return std::fmax(own, other.get());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    for (int i = 1; i < argc; ++i) {
      const std::filesystem::path folder = argv[i];
      std::printf("%s: %.1e\n", folder.filename().string().c_str(), replay(folder));
    }
  } catch (const std::exception& error) {
    std::printf("failed: %s\n", error.what());
    return 1;
  }
  return 0;
}
