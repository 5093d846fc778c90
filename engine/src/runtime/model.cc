#include "mxnet_core/model.h"

#include <algorithm>
#include <cstdlib>
#include <random>

#include "base/call.h"
#include "base/cores.h"
#include "base/load.h"
#include "base/parallel.h"
#include "formats/export.h"
#include "formats/import.h"
#include "runtime/calibration.h"
#include "runtime/inputs.h"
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

std::uint64_t draw_seed() {
  std::random_device device;
  return std::uint64_t{device()} << 32U | device();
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
      Imported imported = import_model(symbol, params, options);
      imported.graph.bfloat16 = bfloat16;
      naming(files, [&] { shared = made(files, std::move(imported)); });
    });
    return {std::move(shared), threads.most, threads.adapt};
  }

  static std::shared_ptr<Shared> made(std::string files, Imported model) {
    return {new Shared(std::move(files), std::move(model)), [](const Shared* shared) {
              const Call call;
              delete shared;
            }};
  }

  Shared(std::string files, Imported model)
      : name(std::move(files)),
        inputs(names_of(model.graph, model.graph.inputs)),
        outputs(names_of(model.graph, model.graph.outputs)),
        unused(std::move(model.unused_inputs)),
        defaults(std::move(model.defaults)),
        has_float64(model.has_float64),
        warnings(std::move(model.warnings)),
        conversions(ModelInput::all_of(model.graph, has_float64)),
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
      type->type = conversions[types.size() - 1].type_for(type->type);
    }
    for (auto one = given.begin(); known < given.size() && one != given.end(); ++one) {
      const bool is_input = std::find(inputs.begin(), inputs.end(), one->first) != inputs.end();
      if (is_input || std::binary_search(unused.begin(), unused.end(), one->first)) continue;
      refuse_inputs(printable(one->first) + " is not an input");
    }
    return types;
  }

  std::shared_ptr<const Plan> plan(Engine& on, const InputTypes& given, bool observed) {
    std::vector<ArrayType> types;
    for (std::optional<ArrayType>& type : ordered(given)) {
      if (!type) refuse_inputs(printable(inputs[types.size()]) + " is not given");
      types.push_back(std::move(*type));
    }
    return on.plan(types, observed);
  }

  std::vector<Array> run(Engine& on, const Inputs& given, const Observer& observer) {
    InputTypes types;
    for (const auto& [input, array] : given)
      types.emplace(input, ArrayType{array.shape(), array.type()});
    const std::shared_ptr<const Plan> made = plan(on, types, static_cast<bool>(observer));
    std::vector<Array> copies, results;
    std::vector<ArrayView> views;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ArrayView& array = given.at(inputs[i]);
      const DType type = storage_type(made->inputs[i].type);
      if (array.type() != type) copies.push_back(conversions[i].converted_to(type, array));
      views.push_back(array.type() == type ? array : ArrayView(copies.back()));
    }
    for (const ArrayType& type : made->outputs)
      results.emplace_back(storage_type(type.type), type.shape);
    made->run(views, {results.begin(), results.end()}, {false, false, draw_seed}, pool, observer);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const DType type = made->outputs[i].type;
      if (type != results[i].type()) results[i] = converted(results[i], type);
    }
    return results;
  }

  Observations seen_on(const std::vector<Inputs>& samples, const Graph& graph) {
    Calibration calibration(graph, cache);
    for (const Inputs& sample : samples) {
      naming("sample " + std::to_string(&sample - samples.data() + 1),
             [&] { run(calibration.engine(), sample, calibration.observer()); });
      for (std::size_t i = 0; i < inputs.size(); ++i)
        calibration.note(graph.inputs[i], sample.at(inputs[i]));
    }
    return calibration.seen();
  }

  std::shared_ptr<Shared> quantized(const std::vector<Inputs>& samples,
                                    const QuantizeOptions& options) {
    Imported model{engine.whole(), unused, defaults, has_float64, warnings};
    core::quantize(model.graph, seen_on(samples, model.graph), options.exclude);
    return made(name + ", quantized", std::move(model));
  }

  const std::string name;
  const std::vector<std::string> inputs;
  const std::vector<std::string> outputs;
  const std::vector<std::string> unused;
  const std::map<std::string, Array> defaults;
  const bool has_float64;
  const std::vector<std::string> warnings;
  const std::vector<ModelInput> conversions;
  Pool pool;
  WeightCache cache{kCacheMegabytes};
  Engine engine;

 private:
  [[noreturn]] void refuse_inputs(const std::string& fault) const {
    std::string list;
    for (const std::string& input : inputs) list += (list.empty() ? "" : ", ") + input;
    refuse(fault + "; the inputs are " + (list.empty() ? "none" : printable(list)));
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
  perform([&] { results = shared_->run(shared_->engine, inputs, observer ? outside : observer); });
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
  Graph whole;
  perform([&] { whole = shared_->engine.whole(); });
  export_model(whole, shared_->unused, shared_->defaults, symbol, params);
}

std::string Model::explain(const InputTypes& inputs) const {
  std::string text;
  // Plan as if the machine were idle, so that the text is the same each time.
  Model(shared_, threads_, false).perform([&] {
    text = shared_->plan(shared_->engine, inputs, false)->explain();
  });
  return text;
}

}  // namespace mxnet::core
