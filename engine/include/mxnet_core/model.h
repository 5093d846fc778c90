// Runs a model that MXNet exported, without MXNet.
//
// A bad file or input throws std::invalid_argument, and a file that cannot be read
// std::system_error. Each message names the file and the cause.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mxnet_core/array.h"

namespace mxnet::core {

enum class Precision {
  /// float32. A model that has float64 is refused.
  kDefault,
  /// float32, also for a model that has float64.
  kFloat32,
  /// Layers and attention multiply in bfloat16, and sum in float32. Everything else is float32. It
  /// is refused on a processor without AVX-512 BF16.
  kBfloat16,
  /// kBfloat16 on a processor that has it, and otherwise kFloat32.
  kFastest,
};

/// An operator of the caller's own. It gets the node's inputs and attributes, and returns its
/// outputs, of any shape. It runs on the thread that called the model, and may throw.
using CustomOperator = std::function<std::vector<Array>(
    const std::vector<ArrayView>& inputs, const std::map<std::string, std::string>& attributes)>;

struct ModelOptions {
  /// Threads per call. 0 means OMP_NUM_THREADS or, if that is unset, the usable physical cores. In
  /// that last case a call uses fewer while other processes or calls keep cores busy.
  int threads = 0;
  /// Variables to treat as inputs, even if the parameter file has them or they look like weights.
  std::vector<std::string> inputs = {};
  /// Nodes, or outputs such as "flatten0_output", to give in place of the model's own outputs.
  std::vector<std::string> outputs = {};
  Precision precision = Precision::kDefault;
  /// Whether to ignore names in `inputs` that the model lacks, as MXNet's C API does.
  bool ignore_unknown_inputs = false;
  /// With a seed, the calls of a model draw the same sequence of random numbers each time that it
  /// is loaded, on any number of threads.
  std::optional<std::uint64_t> seed = {};
  /// By the op_type of a Custom node, or by an operator's name.
  std::map<std::string, CustomOperator> operators = {};
  /// Arrays that replace or add to those of the parameter file. Loading copies them.
  std::map<std::string, ArrayView> parameters = {};
  /// Whether to load a model with nodes that the core cannot run, so that it can be described.
  bool allow_missing_operators = false;
};

/// What is known of a model without a call.
struct Description {
  struct Port {
    std::string name;
    std::optional<DType> type = {};
    std::optional<Shape> shape = {};  ///< An extent that is not known is -1.
    std::string note = {};
  };

  struct Node {
    std::string name;
    std::string op;
    std::string problem = {};  ///< Why the core cannot run it, if it cannot.
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Port> parameters;
  std::vector<Node> nodes;
};

struct StepTime {
  std::string operators;  ///< As in Model::explain.
  std::string node;       ///< The first of the step.
  double seconds;
};

struct QuantizeOptions {
  /// The names of Convolution, Deconvolution, FullyConnected and RNN nodes to leave in float32.
  std::vector<std::string> exclude = {};
};

// cl.exe warns about every private member whose type the DLL does not also export.
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4251)
#endif

/// Thread-safe. Copies share the weights and the execution plans.
class MXNET_CORE_API Model {
 public:
  using Inputs = std::map<std::string, ArrayView>;
  using InputTypes = std::map<std::string, ArrayType>;

  /// Receives each step's result, as NODE_output for its last node. The view is valid until it
  /// returns.
  using Observer = std::function<void(const std::string& name, const ArrayView& value)>;

  struct Signature {
    InputTypes inputs;
    std::vector<ArrayType> outputs;
  };

  /// The contents of the two files.
  struct Contents {
    std::string symbol;
    std::string params;
  };

  /// From NAME-symbol.json and NAME-0000.params. An empty `params` stands for no parameters.
  static Model load(const std::filesystem::path& symbol, const std::filesystem::path& params,
                    const ModelOptions& options = {});

  /// Loads from the contents of those files. The buffers may be freed afterwards.
  static Model from_memory(std::string_view symbol, std::string_view params,
                           const ModelOptions& options = {});

  /// The required inputs. Gluon's data0, data1 and so on are sorted by number.
  const std::vector<std::string>& input_names() const;
  const std::vector<std::string>& output_names() const;

  /// Inputs that are accepted and ignored, such as labels that only a loss reads.
  const std::vector<std::string>& unused_inputs() const;

  /// The parameter file's values for the variables in ModelOptions::inputs.
  const std::map<std::string, Array>& defaults() const;

  /// Says where results are less precise than MXNet's, unless the options asked for that.
  const std::vector<std::string>& warnings() const;

  /// The maximum number of threads per call.
  int threads() const { return threads_; }
  Model with_threads(int threads) const;

  /// The first call with new shapes builds a plan for them. float32 inputs are not copied.
  std::vector<Array> run(const Inputs& inputs, const Observer& observer = {}) const;

  /// Infers the shapes and types of the outputs, and of any omitted inputs that these determine.
  Signature infer(const InputTypes& inputs) const;

  /// Describes the plan for these inputs: one step per line, then the memory that the plan and each
  /// call use.
  std::string explain(const InputTypes& inputs) const;

  Description describe() const;

  /// Runs the model once, and gives the time of each step.
  std::vector<StepTime> profile(const Inputs& inputs) const;

  /// Returns an int8 model. The samples calibrate the input range of each convolution. Without
  /// samples, only FullyConnected and RNN are quantized, with ranges computed at run time.
  Model quantize(const std::vector<Inputs>& samples = {},
                 const QuantizeOptions& options = {}) const;

  /// Writes the two files for `load`, which rejects a pair that comes from different saves.
  void save(const std::filesystem::path& symbol, const std::filesystem::path& params) const;

  /// What `save` would write, for `from_memory`.
  Contents to_memory() const;

 private:
  class Shared;

  Model(std::shared_ptr<Shared> shared, int threads, bool adapts);

  void perform(const std::function<void()>& body) const;

  std::shared_ptr<Shared> shared_;
  int threads_;
  bool adapts_;
};

#ifdef _MSC_VER
#pragma warning(pop)
#endif

/// The name is empty in a file that is a list.
struct NamedArray {
  std::string name;
  Array array;
};

/// Reads any file of mx.nd.save, keeping its order and types. Sparse arrays are made dense.
MXNET_CORE_API std::vector<NamedArray> load_arrays(const std::filesystem::path& file);
MXNET_CORE_API std::vector<NamedArray> arrays_from_memory(std::string_view bytes);

}  // namespace mxnet::core
