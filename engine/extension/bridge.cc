#include "bridge.h"

#include <algorithm>

#include "environment.h"
#include "mode.h"
#include "python_hooks.h"
#include "statistics.h"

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
  std::vector<View> next(std::size_t count) {
    std::vector<View> views;
    views.reserve(count);
    while (views.size() < count) views.emplace_back(dense());
    return views;
  }

  // Densifies any sparse gradient from a downstream MXNet operator.
  std::vector<Input> gradients(std::size_t count) {
    std::vector<Input> views;
    views.reserve(count);
    while (views.size() < count) {
      const bool is_dense = tensors_.at(next_).stype == ext::kDefaultStorage;
      views.emplace_back((is_dense ? dense() : filled_out(tensors_[next_++])).floats());
    }
    return views;
  }

 private:
  ArrayTarget dense() {
    const MXTensor& tensor = tensors_.at(next_++);
    if (tensor.stype != ext::kDefaultStorage) refuse("sparse storage is not supported");
    return {tensor.data_ptr, dtype_in_mxnet(tensor.dtype), tensor.shape};
  }

  ArrayTarget filled_out(MXTensor& tensor) {
    const ext::MXSparse& sparse = *tensor.data<ext::MXSparse>();
    const auto* values = static_cast<const float*>(sparse.data);
    const Array& whole = filled_.emplace_back(DType::kFloat32, tensor.shape);
    fill(whole, 0);
    const Index width = tensor.size() / std::max<Index>(1, tensor.shape.at(0));
    for (Index i = 0, row = 0; i < sparse.indices_len; ++i) {
      if (tensor.stype == ext::kRowSparseStorage) {
        std::copy_n(values + i * width, width, whole.data() + sparse.indices[i] * width);
      } else {
        while (sparse.indptr[row + 1] <= i) ++row;
        whole.data()[row * width + sparse.indices[i]] = values[i];
      }
    }
    return {whole.data(), whole.shape()};
  }

  std::vector<MXTensor>& tensors_;
  std::size_t next_ = 0;
  std::vector<Array> filled_;
};

class State final : public ext::CustomStatefulOp {
 public:
  State(const RawAttributes& raw, OperatorPointer op)
      : op_(std::move(op)),
        has_signal_(raw.count(kSignalled) != 0),
        forward_only_(raw.count(kForwardOnly) != 0),
        has_guards_(raw.count(MX_STR_EXTRA_INPUTS) != 0),
        shielded_(raw.count(kShielded) != 0),
        imperative_(raw.count(kImperative) != 0) {
    if (!imperative_) objection_ = why_mirroring_breaks_gradients();
    if (!imperative_ && !shielded_ && objection_ == nullptr)
      objection_ = why_cap_breaks_gradients();
    context_.mutates = true;
    context_.records = is_recording();
    if (raw.count(kEnclosed) != 0) {
      // The hooks set no mode for statistics that nothing references any more. Skip their update.
      context_.batch_norm_mode = [this](const void* mean) {
        return batch_norm_mode_of(mean).value_or(BatchNormBackwardMode{context_.training, false});
      };
    }
    if (has_signal_ || op_->mode() != Mode::kFollows) return;
    context_.training = is_training();
    context_.moves_statistics = true;
    knows_mode_ = context_.training || context_.records;
  }

  MXReturnValue Forward(std::vector<MXTensor>* inputs, std::vector<MXTensor>* outputs,
                        const ext::OpResource& resource) override {
    return guarded([&] {
      if (has_signal_) context_.training = *inputs->back().data<float>() != 1;
      Context context = context_;
      context.draw_seed = [&] {
        ext::mx_cpu_rand_t& generator = *resource.get_cpu_rand_states();
        const std::uint64_t high = generator();
        return high << 32U | generator();
      };
      run_forward(*op_,
                  {Tensors(*inputs).next<ArrayView>(op_->input_count()),
                   Tensors(*outputs).next<ArrayTarget>(op_->output_count()), context, saved_});
    });
  }

  MXReturnValue Backward(std::vector<MXTensor>* inputs, std::vector<MXTensor>* outputs,
                         const ext::OpResource& /*resource*/) override {
    return guarded([&] {
      if (forward_only_) {
        refuse(
            "outside Python, this model has gradients only after MXOptimizeForBackend for "
            "\"core\"");
      }
      // Under an executor the mode is unknown, and the node would silently train in inference mode.
      if (!knows_mode_) {
        refuse(
            "an extension cannot see an executor's is_train; pass the symbol through "
            "optimize_for(\"core\"), or set training=True or training=False");
      }
      const std::size_t own = op_->input_count(), extra = outputs->size() - own;
      if (!imperative_ && op_->differentiable()) require_guards();
      Tensors in(*inputs), out(*outputs);
      core::Backward call{in.gradients(op_->output_count()),
                          in.next<ArrayView>(own),
                          {},
                          out.next<ArrayTarget>(own),
                          context_,
                          saved_};
      in.next<ArrayView>(extra);
      call.outputs = in.next<ArrayView>(op_->output_count());
      for (std::size_t i = 0; op_->differentiable() && i < own; ++i) {
        require_trainable(call.inputs[i].type(), op_->is_integer(i));
      }
      for (const ArrayTarget& grad : out.next<ArrayTarget>(extra)) fill(grad, 0);
      op_->backward(call);
    });
  }

 private:
  // Conservative: most rejected backward passes would be correct, but MXNet does not show which.
  void require_guards() const {
    const char* objection =
        objection_ != nullptr || shielded_ ? objection_ : why_late_loading_breaks_gradients();
    if (objection == nullptr && !has_guards_)
      objection = "MXNet does not tell an extension whether grad_req is \"add\".";
    if (objection == nullptr) return;
    refuse(std::string("mxnet-core cannot give this model's gradients: ") + objection +
           " Give its symbol to MXOptimizeForBackend for \"core\" before you train it.");
  }

  OperatorPointer op_;
  bool has_signal_;
  bool forward_only_;
  bool has_guards_;  ///< Whether it has all the guard inputs that it needs, possibly none.
  bool shielded_;
  bool imperative_;
  /// Computed at construction, when MXNet read its environment variables too.
  const char* objection_ = nullptr;
  bool knows_mode_ = true;
  /// The context and saved state of the latest forward pass.
  Context context_;
  std::any saved_;
};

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

ext::CustomStatefulOp* as_state(const RawAttributes& raw, OperatorPointer op) {
  return ext::CustomStatefulOp::create<State>(raw, std::move(op));
}

DType dtype_in_mxnet(int flag) {
  const DType type = dtype_of_flag(flag);
  if (is_float(type) || type == DType::kBool) require_trainable(type, false);
  return type;
}

void require_trainable(DType type, bool integer) {
  if (integer ? type == DType::kInt32 || type == DType::kInt64 : type == DType::kFloat32) return;
  refuse(std::string("dtype ") + name_of(type) + " is not supported, expected " +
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
    extension::register_statistics();
  });
}

// These replace lib_api.cc's pair. Its list of messages is shared by all threads without a lock,
// is never emptied, and leaks a copy of itself on every later call, even one that succeeds.
// NOLINTBEGIN(bugprone-reserved-identifier): MXNet looks these names up
int _msgSize() { return extension::last_error.empty() ? 0 : 1; }

void _msgGet(int /*idx*/, const char** msg) { *msg = extension::last_error.c_str(); }
// NOLINTEND(bugprone-reserved-identifier)
