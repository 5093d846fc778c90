// Usage: predict PREFIX. Classifies a grey image with PREFIX-symbol.json and its weights.
#include <mxnet_core/model.h>

#include <algorithm>
#include <iostream>

int main(int argc, char** argv) {
  try {
    const std::string prefix = argc > 1 ? argv[1] : "net";
    const auto model = mxnet::core::Model::load(prefix + "-symbol.json", prefix + "-0000.params");
    const std::vector<float> pixels(std::size_t{3} * 224 * 224, 0.5F);
    const mxnet::core::Array scores = model.run({{"data", {pixels, {1, 3, 224, 224}}}})[0];
    const float* best = std::max_element(scores.data(), scores.data() + scores.size());
    std::cout << "class " << best - scores.data() << " of " << scores.size() << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
