#include "bridge.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <list>

#include "python_hooks.h"

namespace mxnet::core::extension {
namespace {

using ext::MXReturnValue;
using ext::MXTensor;

// Why this thread's latest call failed, or "".
thread_local std::string last_error;

// Takes MXNet's tensors in order, as views.
class Tensors {
 public:
  explicit Tensors(std::vector<MXTensor>& tensors) : tensors_(tensors) {}

  template <typename View>
  std::vector<View> floats(int count) {
    std::vector<View> views;
    views.reserve(tensors_.size());
    for (int i = 0; i < count; ++i) views.emplace_back(take(false, false));
    return views;
  }

  // Those of the operator's outputs.
  std::vector<Input> gradients(int count) {
    std::vector<Input> views;
    views.reserve(tensors_.size());
    for (int i = 0; i < count; ++i) {
      const bool dense = tensors_.at(next_).stype == ext::kDefaultStorage;
      views.emplace_back(dense ? take(false, false) : filled_out(tensors_[next_++]));
    }
    return views;
  }

  // The operator's inputs, or their gradients.
  template <typename View>
  std::vector<View> inputs(const Operator& op) {
    std::vector<View> views;
    views.reserve(tensors_.size());
    for (int i = 0; i < op.input_count(); ++i) {
      views.emplace_back(take(op.is_integer(i), std::is_same_v<View, Output>));
    }
    return views;
  }

 private:
  Output take(bool integer, bool written) {
    MXTensor& tensor = tensors_.at(next_++);
    require_type(tensor.dtype, integer);
    if (tensor.stype != ext::kDefaultStorage) {
      throw std::invalid_argument("sparse storage is not supported");
    }
    if (tensor.dtype != ext::kInt64) return {tensor.data<float>(), tensor.shape};
    auto* wide = tensor.data<std::int64_t>();
    if (written) std::fill_n(wide, tensor.size(), 0);
    std::vector<std::int32_t>& narrow = narrowed_.emplace_back();
    for (Index i = 0; i < tensor.size(); ++i) {
      using Limits = std::numeric_limits<std::int32_t>;
      narrow.push_back(static_cast<std::int32_t>(
          std::clamp<std::int64_t>(wide[i], Limits::min(), Limits::max())));
    }
    return {reinterpret_cast<float*>(narrow.data()), tensor.shape};
  }

  Output filled_out(MXTensor& tensor) {
    const ext::MXSparse& sparse = *tensor.data<ext::MXSparse>();
    const auto* values = static_cast<const float*>(sparse.data);
    float* dense = filled_.emplace_back(static_cast<std::size_t>(tensor.size())).data();
    const Index width = tensor.size() / std::max<Index>(1, tensor.shape.at(0));
    for (Index i = 0, row = 0; i < sparse.indices_len; ++i) {
      if (tensor.stype == ext::kRowSparseStorage) {
        std::copy_n(values + i * width, width, dense + sparse.indices[i] * width);
      } else {
        while (sparse.indptr[row + 1] <= i) ++row;
        dense[row * width + sparse.indices[i]] = values[i];
      }
    }
    return {dense, tensor.shape};
  }

  std::vector<MXTensor>& tensors_;
  std::size_t next_ = 0;
  std::list<std::vector<std::int32_t>> narrowed_;
  std::list<std::vector<float>> filled_;
};

class State final : public ext::CustomStatefulOp {
 public:
  State(const RawAttributes& raw, Maker make)
      : has_signal_(raw.count(kSignalled) != 0),
        forward_only_(raw.count(kForwardOnly) != 0),
        make_(std::move(make)) {
    if (!has_signal_) operators_[0] = make_({});
  }

  MXReturnValue Forward(std::vector<MXTensor>* inputs, std::vector<MXTensor>* outputs,
                        const ext::OpResource& resource) override {
    return guarded([&] {
      const auto draw_seed = [&] {
        ext::mx_cpu_rand_t& generator = *resource.get_cpu_rand_states();
        const std::uint64_t high = generator();
        return high << 32U | generator();
      };
      training_ = has_signal_ && *inputs->back().data<float>() != 1;
      Operator& op = current();
      Tensors in(*inputs), out(*outputs);
      op.forward({in.inputs<Input>(op), out.floats<Output>(op.output_count()), draw_seed});
    });
  }

  MXReturnValue Backward(std::vector<MXTensor>* inputs, std::vector<MXTensor>* outputs,
                         const ext::OpResource& /*resource*/) override {
    return guarded([&] {
      if (forward_only_) {
        throw std::invalid_argument(
            "outside Python, this model has gradients only after MXOptimizeForBackend for "
            "\"core\"");
      }
      Operator& op = current();
      const int extra = static_cast<int>(outputs->size()) - op.input_count();
      Tensors in(*inputs), out(*outputs);
      extension::Backward call{in.gradients(op.output_count()), in.inputs<Input>(op), {}, {}};
      in.floats<Input>(extra);
      call.outputs = in.floats<Input>(op.output_count());
      call.grad_inputs = out.inputs<Output>(op);
      for (const Output& grad : out.floats<Output>(extra)) std::fill_n(grad.data(), grad.size(), 0);
      op.backward(call);
    });
  }

 private:
  Operator& current() {
    std::shared_ptr<Operator>& op = operators_[training_ ? 1 : 0];
    if (!op) op = make_(signalled(training_));
    return *op;
  }

  bool has_signal_;
  bool forward_only_;
  Maker make_;
  /// For the signal's two values, and what it said in the latest forward pass.
  std::array<std::shared_ptr<Operator>, 2> operators_;
  bool training_ = false;
};

// From 8 uses of one array on, MXNet has each backward pass add to the gradient in place. It does
// not tell an extension so, and all terms but the last would be lost. MXNet reads this variable
// once, when it first sums gradients. A value that the user has set stands.
void keep_gradient_sums_out_of_place() {
  setenv("MXNET_EXEC_INPLACE_GRAD_SUM_CAP", "2147483647", /*replace=*/0);
}

}  // namespace

MXReturnValue guarded(const std::function<void()>& body) {
  last_error.clear();
  try {
    body();
    return ext::MX_SUCCESS;
  } catch (const std::exception& error) {
    last_error = error.what();
    return ext::MX_FAIL;
  }
}

ext::CustomStatefulOp* as_state(const RawAttributes& raw, Maker make) {
  return ext::CustomStatefulOp::create<State>(raw, std::move(make));
}

bool has_type(int type, bool integer) {
  return integer ? type == ext::kInt32 || type == ext::kInt64 : type == ext::kFloat32;
}

void require_type(int type, bool integer) {
  static constexpr std::array kNames = {"float32", "float64", "float16", "uint8", "int32",
                                        "int8",    "int64",   "bool",    "int16", "uint16",
                                        "uint32",  "uint64",  "bfloat16"};
  if (has_type(type, integer)) return;
  const auto index = static_cast<std::size_t>(type);
  const std::string name = index < kNames.size() ? kNames[index] : std::to_string(type);
  throw std::invalid_argument("dtype " + name + " is not supported, expected " +
                              (integer ? "int32 or int64" : "float32"));
}

}  // namespace mxnet::core::extension

namespace extension = mxnet::core::extension;

mxnet::ext::MXReturnValue initialize(int version) {
  return extension::guarded([&] {
    if (version / 100 != 109) {
      throw std::runtime_error("mxnet-core needs MXNet 1.9, not " + std::to_string(version));
    }
    extension::keep_gradient_sums_out_of_place();
    if (_opRegSize() != 0) return;
    extension::install_python_hooks();
    extension::register_operators();
    extension::register_backend();
  });
}

// These replace lib_api.cc's pair. Its list of messages is shared by all threads without a lock,
// is never emptied, and leaks a copy of itself on every later call, even one that succeeds.
// NOLINTBEGIN(bugprone-reserved-identifier): MXNet looks these names up
int _msgSize() { return extension::last_error.empty() ? 0 : 1; }

void _msgGet(int /*idx*/, const char** msg) { *msg = extension::last_error.c_str(); }
// NOLINTEND(bugprone-reserved-identifier)
