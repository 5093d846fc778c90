// The readers and writers of NAME-symbol.json and NAME-0000.params.
#include <doctest.h>

#include <algorithm>
#include <filesystem>

#include "network.h"

namespace {

namespace fs = std::filesystem;

Shape input_shape() { return {1, 16, 3, 4}; }

Network block() {
  Network network(input_shape());
  network.add("relu", {network.normalise(network.convolve(0))});
  return network;
}

core::Array result_of(const core::Model& model) {
  const std::vector<float> x = drawn(input_shape(), 0, -0.25F);
  return model.run({{model.input_names().at(0), {x, input_shape()}}}).at(0);
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  for (std::size_t at = text.find(old); at != std::string::npos; at = text.find(old, at)) {
    text.replace(at, old.size(), with);
    at += with.size();
  }
  return text;
}

// The message with which the files are refused, or nothing if they load.
std::string refusal(const std::string& symbol, const std::string& params) {
  try {
    core::Model::from_memory(symbol, params);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

class Folder {
 public:
  Folder() { REQUIRE(fs::create_directory(path_)); }
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const char* name) const { return path_ / name; }

 private:
  fs::path path_ =
      fs::temp_directory_path() / ("engine-tests-" + std::to_string(std::random_device()()));
};

}  // namespace

TEST_SUITE_BEGIN("formats");

TEST_CASE("a byte order mark and CRLF change nothing") {
  const Network network = block();
  const std::string edited =
      "\xEF\xBB\xBF" + replaced(network.symbol(), "},", "},\r\n\r\n") + "\r\n";
  const core::Model model = core::Model::from_memory(edited, network.params());
  CHECK(relative_error(result_of(model), result_of(network.loaded(0))) == 0);
}

TEST_CASE("JSON's escapes in a name become UTF-8") {
  const Network network = block();
  const std::string symbol = replaced(network.symbol(), R"("n0")", R"("\u00e9\/\ud83d\ude00")");
  const core::Model model = core::Model::from_memory(symbol, network.params());
  CHECK(model.input_names().at(0) == "\xC3\xA9/\xF0\x9F\x98\x80");
}

TEST_CASE("a name keeps the control characters that MXNet writes unescaped, also through a save") {
  const Network network = block();
  const std::string name = "a\x01\x1F\x1B";
  const core::Model model = core::Model::from_memory(
      replaced(network.symbol(), R"("n0")", '"' + name + '"'), network.params());
  const Folder folder;
  model.save(folder / "net.json", folder / "net.params");
  CHECK(core::Model::load(folder / "net.json", folder / "net.params").input_names().at(0) == name);
}

TEST_CASE("a file that is cut anywhere is refused") {
  const Network network = block();
  const std::string symbol = network.symbol(), params = network.params();
  for (std::size_t size = 0; size < symbol.size(); size += 3)
    CHECK_MESSAGE(!refusal(symbol.substr(0, size), params).empty(), size, " bytes of the symbol");
  for (std::size_t size = 1; size < params.size(); size += 29)
    CHECK_MESSAGE(!refusal(symbol, params.substr(0, size)).empty(), size, " bytes of the arrays");
}

TEST_CASE("a refusal names its cause") {
  const Network network = block();
  const std::string symbol = network.symbol(), params = network.params();
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"\xFF\xFE{", "UTF-16"},
      {params, "holds arrays"},
      {"{\n\n\"nodes\" []}", "Line 3, column 9: Missing a colon"},
      {R"({"nodes": [{"op": 1}]})", "Line 1, column 20: Expected a string in quotes"},
      {replaced(symbol, "[1,0]", "[-1,0]"), "-1 is out of range"},
      {replaced(symbol, "relu", "no_such_operator"), "no_such_operator"},
      {replaced(symbol, "[1,0]", "[99,0]"), "reads node 99"},
      {replaced(symbol, "[0,0]", "[2,0]"), "depends on itself"},
      {R"({"arg_nodes": )" + std::string(100000, '[') + "}", "deep"},
  };
  for (const auto& each : cases) {
    const std::string text = each.first, cause = each.second;
    const std::string message = refusal(text, params);
    CHECK_MESSAGE(message.find(cause) != std::string::npos, "'", message, "' lacks ", cause);
  }
}

TEST_CASE("arrays keep their names, shapes and values") {
  const Shape shape{2, 3, 5};
  const std::vector<float> values = drawn(shape, 1, -1);
  Network network(input_shape());
  network.parameter({values.data(), shape});
  const std::vector<core::NamedArray> arrays = core::arrays_from_memory(network.params());
  REQUIRE(arrays.size() == 1);
  CHECK(arrays[0].name == "n1");
  REQUIRE(arrays[0].array.shape() == shape);
  CHECK(std::equal(values.begin(), values.end(), arrays[0].array.data()));
}

TEST_CASE("a saved model gives the same results, and only with the parameters of its own save") {
  const Folder folder;
  const std::vector<float> x = drawn(input_shape(), 0, -0.25F);
  const core::Model floats = block().loaded(0),
                    bytes = floats.quantize({{{"n0", {x, input_shape()}}}});
  floats.save(folder / "floats.json", folder / "floats.params");
  bytes.save(folder / "bytes.json", folder / "bytes.params");
  const auto load = [&](const char* symbol, const char* params) {
    return core::Model::load(folder / symbol, folder / params);
  };
  CHECK(relative_error(result_of(load("floats.json", "floats.params")), result_of(floats)) == 0);
  CHECK(relative_error(result_of(load("bytes.json", "bytes.params")), result_of(bytes)) == 0);
  CHECK_THROWS_AS(load("floats.json", "bytes.params"), std::invalid_argument);
}

TEST_CASE("the caller's operator runs, also once the model has been through memory") {
  Network network(input_shape());
  network.add("relu", {network.add("Custom", {network.convolve(0)},
                                   R"("op_type": "first", "count": "3")")});
  const std::string symbol = network.symbol();
  CHECK_THROWS_WITH(core::Model::from_memory(symbol, network.params()),
                    doctest::Contains("lacks these operators: first"));
  core::ModelOptions options;
  options.operators["first"] = [](const auto& inputs, const auto& attributes) {
    const Shape shape{std::stoll(attributes.at("count"))};
    return std::vector{core::converted({inputs[0].data(), shape}, core::DType::kFloat32)};
  };
  const core::Model model = core::Model::from_memory(symbol, network.params(), options);
  const core::Model::Contents saved = model.to_memory();
  const core::Array ours = result_of(core::Model::from_memory(saved.symbol, saved.params, options));
  Network plain(input_shape());
  plain.add("relu", {plain.convolve(0)});
  CHECK(ours.shape() == Shape{3});
  CHECK(std::equal(ours.data(), ours.data() + 3, result_of(plain.loaded(0)).data()));
  CHECK(model.describe().inputs.at(0).shape == Shape{-1, 16, -1, -1});
}

TEST_CASE("a factorization is right, or is refused at load with the options to set") {
  std::optional<core::Model> model;
  try {
    model = core::Model::from_memory(R"({"heads": [[1, 0]], "nodes": [
        {"op": "null", "name": "a", "inputs": []},
        {"op": "_linalg_det", "name": "it", "inputs": [[0, 0]]}]})",
                                     "");
  } catch (const std::invalid_argument& refusal) {
    CHECK(refusal.what() == doctest::Contains("mxnet-core/*:with_mkl=True"));
    return;
  }
  const std::vector<float> matrix = {1, 2, 3, 4};
  CHECK(*model->run({{"a", {matrix, Shape{2, 2}}}}).at(0).data() == doctest::Approx(-2));
}

TEST_SUITE_END();
