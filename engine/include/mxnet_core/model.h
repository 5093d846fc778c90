// Runs a model that MXNet exported, without MXNet.
//
// A bad file or input throws std::invalid_argument, and a file that cannot be read
// std::system_error. Each message names the file and the cause.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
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
};

struct ModelOptions {
  /// For each call. 0 is OMP_NUM_THREADS, or else the physical cores that the process may use. A
  /// call then takes only its share of those that other processes and other calls leave.
  int threads = 0;
  /// Variables to feed on each call, although the parameters have them, or they look like weights.
  std::vector<std::string> inputs = {};
  /// Nodes, or outputs such as "flatten0_output", to give in place of the model's own outputs.
  std::vector<std::string> outputs = {};
  Precision precision = Precision::kDefault;
  /// Whether `inputs` may have names that the model has not, as MXNet's C API allows.
  bool ignore_unknown_inputs = false;
};

struct QuantizeOptions {
  /// The names of Convolution and FullyConnected nodes to leave in float32.
  std::vector<std::string> exclude = {};
};

// cl.exe warns of every private member whose type the DLL does not export too.
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4251)
#endif

/// Any number of threads may use a model at once. Its copies share its weights and plans.
class MXNET_CORE_API Model {
 public:
  using Inputs = std::map<std::string, ArrayView>;
  using InputTypes = std::map<std::string, ArrayType>;

  /// Gets the result of each step, under the name of the step's last node, until it returns.
  using Observer = std::function<void(const std::string& name, const ArrayView& value)>;

  struct Signature {
    InputTypes inputs;
    std::vector<ArrayType> outputs;
  };

  /// From NAME-symbol.json and NAME-0000.params. An empty `params` stands for no parameters.
  static Model load(const std::filesystem::path& symbol, const std::filesystem::path& params,
                    const ModelOptions& options = {});

  /// From the contents of those files, which it does not keep.
  static Model from_memory(std::string_view symbol, std::string_view params,
                           const ModelOptions& options = {});

  /// What a call must give. Gluon's data0, data1 and so on are in the order of their numbers.
  const std::vector<std::string>& input_names() const;
  const std::vector<std::string>& output_names() const;

  /// What a call may give to no effect, such as labels that only a loss reads.
  const std::vector<std::string>& unused_inputs() const;

  /// What the parameters have for the variables in ModelOptions::inputs.
  const std::map<std::string, Array>& defaults() const;

  /// Where the results are less exact than stock MXNet's, and the options did not ask for that.
  const std::vector<std::string>& warnings() const;

  /// The most that a call takes.
  int threads() const { return threads_; }
  Model with_threads(int threads) const;

  /// The first call with new shapes makes a plan for them. float32 inputs are read where they are.
  std::vector<Array> run(const Inputs& inputs, const Observer& observer = {}) const;

  /// The outputs for such inputs, and the other inputs where these tell their shapes.
  Signature infer(const InputTypes& inputs) const;

  /// The plan for such inputs, one step a line, and then the memory of the plan and of one call.
  std::string explain(const InputTypes& inputs) const;

  /// A model whose layers multiply 8-bit integers. The samples tell the range of each convolution's
  /// data. Without any, only FullyConnected is quantized, which finds its ranges as it runs.
  Model quantize(const std::vector<Inputs>& samples = {},
                 const QuantizeOptions& options = {}) const;

  /// As two files for `load`, which refuses the parameters of one save with the symbol of another.
  void save(const std::filesystem::path& symbol, const std::filesystem::path& params) const;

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

/// Any file of mx.nd.save, in its own order and types. Sparse arrays come out dense.
MXNET_CORE_API std::vector<NamedArray> load_arrays(const std::filesystem::path& file);
MXNET_CORE_API std::vector<NamedArray> arrays_from_memory(std::string_view bytes);

}  // namespace mxnet::core
