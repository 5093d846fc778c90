#include "mxnet_core/model.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <random>

#include "base/call.h"
#include "base/cores.h"
#include "base/load.h"
#include "base/parallel.h"
#include "formats/export.h"
#include "formats/import.h"
#include "graph/advice.h"
#include "runtime/calibration.h"
#include "runtime/linking.h"
#include "vendor/mkl.h"

namespace mxnet::core {
namespace {

constexpr int kMostThreads = 4096;
// The cache for the packed form of weights that are passed as inputs.
constexpr Index kCacheMegabytes = 256;

struct Threads {
  int most;
  /// Whether `most` is only a default, so that a call may use fewer threads under load.
  bool adapt;
};

Threads threads_for(int asked) {
  if (asked < 0 || asked > kMostThreads) {
    refuse("threads is " + std::to_string(asked) + ", expected 0 to " +
           std::to_string(kMostThreads));
  }
  if (asked > threading::most_threads()) {
    refuse("threads is " + std::to_string(asked) +
           ", but the core was built with threading=" + threading::runtime());
  }
  if (asked != 0) return {asked, false};
  const char* const variable = std::getenv("OMP_NUM_THREADS");
  const long set = variable != nullptr ? std::strtol(variable, nullptr, 10) : 0;
  const bool is_set = set > 0 && set <= kMostThreads;
  return {std::min(is_set ? static_cast<int>(set) : usable_cores(), threading::most_threads()),
          !is_set};
}

void on_threads(Threads threads, const std::function<void()>& body) {
  const Call call(threads.most);
  threading::limited(threads.adapt ? spare_threads(threads.most) : threads.most, [&] {
    const struct Restore {
      int before;
      ~Restore() { vendor::set_mkl_threads(before); }
    } restore{vendor::set_mkl_threads(threading::max_threads())};
    body();
  });
}

bool is_bfloat16(Precision precision) {
  const bool has_it = micro::kernels().bfloat16 != nullptr;
  if (precision == Precision::kBfloat16 && !has_it) {
    refuse(std::string("the precision bfloat16 needs AVX-512 BF16, and the core's kernels have ") +
           simd::name_of(micro::kernels().integers.isa) +
           " here. The precision fastest takes bfloat16 only on a processor that has it");
  }
  return has_it && (precision == Precision::kBfloat16 || precision == Precision::kFastest);
}

// Word `number` of the stream for this seed, in 64 bits.
std::uint64_t derived_seed(std::uint64_t seed, Index number) {
  std::uint32_t words[micro::kPhiloxGroup];
  micro::kernels().philox(seed, 4 * number, 4, words);
  return std::uint64_t{words[0]} << 32U | words[1];
}

std::uint64_t fresh_seed() {
  std::random_device device;
  return std::uint64_t{device()} << 32U | device();
}

std::vector<Description::Port> parameters_of(const Graph& graph) {
  std::vector<Description::Port> ports;
  for (const Value& value : graph.values) {
    if (value.kind == Value::kConstant)
      ports.push_back({value.name, value.type.type, value.type.shape});
  }
  return ports;
}

std::vector<std::string> names_of(const Graph& graph, const std::vector<ValueId>& ids) {
  std::vector<std::string> names;
  names.reserve(ids.size());
  for (const ValueId id : ids) names.push_back(graph.values[id].name);
  return names;
}

}  // namespace

class Model::Shared {
 public:
  static Model load(Source& symbol, Source* params, const ModelOptions& options) {
    const Threads threads = threads_for(options.threads);
    const std::string files = symbol.name() + (params != nullptr ? " with " + params->name() : "");
    const bool bfloat16 = is_bfloat16(options.precision);
    std::shared_ptr<Shared> shared;
    on_threads(threads, [&] {
      Description contents;
      Imported imported = import_model(symbol, params, options, [&](const Symbol& nodes) {
        return linked(nodes, options, bfloat16, contents.nodes);
      });
      contents.parameters = parameters_of(imported.graph);
      naming(files,
             [&] { shared = made(files, std::move(imported), std::move(contents), options.seed); });
    });
    return {std::move(shared), threads.most, threads.adapt};
  }

  static std::shared_ptr<Shared> made(std::string files, Imported model, Description contents,
                                      std::optional<std::uint64_t> seed) {
    return {new Shared(std::move(files), std::move(model), std::move(contents), seed),
            [](const Shared* shared) {
              const Call call;
              delete shared;
            }};
  }

  Shared(std::string files, Imported model, Description contents,
         std::optional<std::uint64_t> given_seed)
      : name(std::move(files)),
        inputs(names_of(model.graph, model.graph.inputs)),
        outputs(names_of(model.graph, model.graph.outputs)),
        unused(std::move(model.unused_inputs)),
        defaults(std::move(model.defaults)),
        has_float64(model.has_float64),
        warnings(std::move(model.warnings)),
        loaded(std::move(contents)),
        seed(given_seed),
        engine(std::move(model.graph), cache) {}

  // The types of a call's inputs, in the graph's order.
  std::vector<std::optional<ArrayType>> ordered(const InputTypes& given) const {
    std::vector<std::optional<ArrayType>> types;
    std::size_t known = 0;
    for (const std::string& input : inputs) {
      const auto found = given.find(input);
      std::optional<ArrayType>& type = types.emplace_back();
      if (found == given.end()) continue;
      ++known;
      type = found->second;
      element_count(type->shape);
      type->type = engine.inputs()[types.size() - 1].type_for(type->type, has_float64);
    }
    for (auto one = given.begin(); known < given.size() && one != given.end(); ++one) {
      const bool is_input = std::find(inputs.begin(), inputs.end(), one->first) != inputs.end();
      if (is_input || std::binary_search(unused.begin(), unused.end(), one->first)) continue;
      refuse_inputs(printable(one->first) + " is not an input");
    }
    return types;
  }

  std::vector<ArrayType> all_ordered(const InputTypes& given) const {
    std::vector<ArrayType> types;
    for (std::optional<ArrayType>& type : ordered(given)) {
      if (!type) refuse_inputs(printable(inputs[types.size()]) + " is not given", given);
      types.push_back(std::move(*type));
    }
    return types;
  }

  // Runs `body`. If that fails for inputs whose shapes the weights rule out, the error says so.
  template <typename Body>
  auto blaming(const std::vector<ArrayType>& types, const Body& body) const {
    try {
      return body();
    } catch (const std::invalid_argument& error) {
      Graph graph = engine.graph();
      for (std::size_t i = 0; i < types.size(); ++i) graph.values[graph.inputs[i]].type = types[i];
      const std::string misfit = misfit_of(std::move(graph), error.what());
      if (misfit.empty()) throw;
      refuse(misfit);
    }
  }

  std::vector<Array> run(Engine& on, const Inputs& given, const Watch& watch) {
    InputTypes by_name;
    for (const auto& [input, array] : given)
      by_name.emplace(input, ArrayType{array.shape(), array.type()});
    const std::vector<ArrayType> types = all_ordered(by_name);
    Arguments arguments;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      arguments.arrays.push_back(given.at(inputs[i]));
      arguments.types.push_back(types[i].type);
    }
    std::pair<std::uint64_t, Index> stream{};
    const auto draw_seed = [this, &stream] {
      if (stream.second == 0)
        stream.first = seed ? derived_seed(*seed, random_calls++) : fresh_seed();
      return derived_seed(stream.first, stream.second++);
    };
    Results results =
        blaming(types, [&] { return on.run(arguments, {false, false, draw_seed}, pool, watch); });
    for (std::size_t i = 0; i < results.arrays.size(); ++i) {
      Array& array = results.arrays[i];
      if (results.types[i] != array.type()) array = converted(array, results.types[i]);
    }
    return std::move(results.arrays);
  }

  Observations seen_on(const std::vector<Inputs>& samples, const Graph& graph) {
    Calibration calibration(graph, cache);
    for (const Inputs& sample : samples) {
      naming("sample " + std::to_string(&sample - samples.data() + 1),
             [&] { run(calibration.engine(), sample, {calibration.observer()}); });
      for (std::size_t i = 0; i < inputs.size(); ++i)
        calibration.note(graph.inputs[i], sample.at(inputs[i]));
    }
    return calibration.seen();
  }

  std::shared_ptr<Shared> quantized(const std::vector<Inputs>& samples,
                                    const QuantizeOptions& options) {
    Imported model{engine.whole(), unused, defaults, has_float64, warnings};
    core::quantize(model.graph, seen_on(samples, model.graph), options.exclude);
    return made(name + ", quantized", std::move(model), loaded, seed);
  }

  Exported exported() { return {engine.whole(), unused, defaults}; }

  const std::string name;
  const std::vector<std::string> inputs;
  const std::vector<std::string> outputs;
  const std::vector<std::string> unused;
  const std::map<std::string, Array> defaults;
  const bool has_float64;
  const std::vector<std::string> warnings;
  const Description loaded;  ///< The nodes and parameters, before any pass.
  const std::optional<std::uint64_t> seed;
  std::atomic<Index> random_calls{0};
  Pool pool;
  WeightCache cache{kCacheMegabytes};
  Engine engine;

 private:
  [[noreturn]] void refuse_inputs(const std::string& fault, const InputTypes& given = {}) const {
    std::string list;
    std::vector<ValueId> lacking;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      list += (list.empty() ? "" : ", ") + inputs[i];
      if (given.count(inputs[i]) == 0) lacking.push_back(engine.graph().inputs[i]);
    }
    refuse(fault + "; the inputs are " + (list.empty() ? "none" : printable(list)) +
           (given.empty() ? "" : outputs_without(engine.graph(), lacking)));
  }
};

Model::Model(std::shared_ptr<Shared> shared, int threads, bool adapts)
    : shared_(std::move(shared)), threads_(threads), adapts_(adapts) {}

void Model::perform(const std::function<void()>& body) const {
  naming(shared_->name, [&] { on_threads({threads_, adapts_}, body); });
}

Model Model::load(const std::filesystem::path& symbol, const std::filesystem::path& params,
                  const ModelOptions& options) {
  Source symbol_file(symbol);
  if (params.empty()) return Shared::load(symbol_file, nullptr, options);
  Source params_file(params);
  return Shared::load(symbol_file, &params_file, options);
}

Model Model::from_memory(std::string_view symbol, std::string_view params,
                         const ModelOptions& options) {
  Source symbol_text("the symbol", symbol), params_bytes("the parameters", params);
  return Shared::load(symbol_text, params.empty() ? nullptr : &params_bytes, options);
}

const std::vector<std::string>& Model::input_names() const { return shared_->inputs; }
const std::vector<std::string>& Model::output_names() const { return shared_->outputs; }
const std::vector<std::string>& Model::unused_inputs() const { return shared_->unused; }
const std::map<std::string, Array>& Model::defaults() const { return shared_->defaults; }
const std::vector<std::string>& Model::warnings() const { return shared_->warnings; }

Model Model::with_threads(int threads) const {
  const Threads chosen = threads_for(threads);
  return {shared_, chosen.most, chosen.adapt};
}

std::vector<Array> Model::run(const Inputs& inputs, const Observer& observer) const {
  std::vector<Array> results;
  const auto outside = [&](const std::string& name, const ArrayView& value) {
    Call::outside([&] { observer(name, value); });
  };
  perform(
      [&] { results = shared_->run(shared_->engine, inputs, {observer ? outside : observer}); });
  return results;
}

Model::Signature Model::infer(const InputTypes& inputs) const {
  Signature signature;
  const Call call;
  naming(shared_->name, [&] {
    const Graph graph = shared_->engine.typed(shared_->ordered(inputs));
    for (const ValueId id : graph.inputs) {
      const Value& value = graph.values[id];
      const auto given = inputs.find(value.name);
      signature.inputs.emplace(value.name, given != inputs.end() ? given->second : value.type);
    }
    for (const ValueId id : graph.outputs) signature.outputs.push_back(graph.values[id].type);
  });
  return signature;
}

Model Model::quantize(const std::vector<Inputs>& samples, const QuantizeOptions& options) const {
  std::shared_ptr<Shared> made;
  perform([&] { made = shared_->quantized(samples, options); });
  return {std::move(made), threads_, adapts_};
}

void Model::save(const std::filesystem::path& symbol, const std::filesystem::path& params) const {
  std::optional<Exported> exported;
  perform([&] { exported = shared_->exported(); });
  if (exported) exported->save(symbol, params);
}

Model::Contents Model::to_memory() const {
  Contents contents;
  perform([&] { contents = shared_->exported().contents(); });
  return contents;
}

Description Model::describe() const {
  const Call call;
  Description description = shared_->loaded;
  describe_ends(shared_->engine.graph(), description);
  return description;
}

std::vector<StepTime> Model::profile(const Inputs& inputs) const {
  std::vector<StepTime> times;
  perform([&] { shared_->run(shared_->engine, inputs, {{}, &times}); });
  return times;
}

std::string Model::explain(const InputTypes& inputs) const {
  std::string text;
  // Plan as if the machine were idle, so that the text is the same each time.
  Model(shared_, threads_, false).perform([&] {
    const std::vector<ArrayType> types = shared_->all_ordered(inputs);
    text = shared_->blaming(types, [&] { return shared_->engine.plan(types)->explain(); });
  });
  return text;
}

}  // namespace mxnet::core
