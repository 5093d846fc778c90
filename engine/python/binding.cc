// The C functions that the package mxnet_core calls through ctypes. They are no public interface.
// Each that can fail returns a Status, and leaves its message in mxnet_core_text().
#include <system_error>

#include "base/call.h"
#include "mxnet_core/model.h"
#include "mxnet_core/runtime.h"

namespace {

using namespace mxnet::core;

enum Status { kDone, kBadValue, kNoMemory, kOther, kSystem /* plus errno */ };

thread_local std::string text;

template <typename Body>
int guarded(const Body& body) {
  const auto failed = [](const std::exception& error, int status) {
    text = error.what();
    return status;
  };
  try {
    body();
    return kDone;
  } catch (const std::invalid_argument& error) {
    return failed(error, kBadValue);
  } catch (const std::bad_alloc& error) {
    return failed(error, kNoMemory);
  } catch (const std::system_error& error) {
    return failed(error, kSystem + error.code().default_error_condition().value());
  } catch (const std::exception& error) {
    return failed(error, kOther);
  }
}

// Pointers into Python's C API, so that the library need not link to libpython.
struct Interpreter {
  void* (*release)();
  void (*acquire)(void* state);
  int (*check_signals)();
};

// As `guarded`. If `python` is given, the caller holds the GIL, and signal handlers run between
// steps. An exception from one stops the call, and stays set for ctypes to raise.
template <typename Body>
int interruptible(const Interpreter* python, const Body& body) {
  if (python == nullptr) return guarded(body);
  void* state = python->release();
  const auto poll = [&] {
    python->acquire(state);
    const bool raised = python->check_signals() != 0;
    state = python->release();
    if (raised) throw std::runtime_error("interrupted");
  };
  const int status = guarded([&] { Call::polling(poll, std::cref(body)); });
  python->acquire(state);
  return status;
}

// An array descriptor. It must match ArrayDescriptor in _binding.py.
struct ArrayDescriptor {
  const char* name;
  void* data;
  const Index* shape;
  int rank;
  int type;
  /// Set for outputs. Release it with mxnet_core_free_array.
  Array* owner;

  ArrayType array_type() const { return {{shape, shape + rank}, dtype_of_flag(type)}; }
};

Model::Inputs views(const ArrayDescriptor* inputs, std::size_t count) {
  Model::Inputs given;
  for (const ArrayDescriptor* input = inputs; input != inputs + count; ++input) {
    ArrayType type = input->array_type();
    given.emplace(input->name, ArrayView(input->data, type.type, std::move(type.shape)));
  }
  return given;
}

std::vector<std::string> strings(const char* const* until_null) {
  std::vector<std::string> all;
  while (*until_null != nullptr) all.emplace_back(*until_null++);
  return all;
}

}  // namespace

#ifdef _WIN32
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C" __attribute__((visibility("default")))
#endif

EXPORTED const char* mxnet_core_text() { return text.c_str(); }

EXPORTED int mxnet_core_runtime_info() {
  return guarded([] { text = to_string(runtime_info()); });
}

EXPORTED int mxnet_core_load(bool from_files, const char* symbol, std::size_t symbol_size,
                             const char* params, std::size_t params_size, int threads,
                             bool in_float32, const char* const* inputs, const char* const* outputs,
                             Model** model) {
  return guarded([&] {
    const ModelOptions options{threads, strings(inputs), strings(outputs),
                               in_float32 ? Precision::kFloat32 : Precision::kDefault};
    const std::string_view first(symbol, symbol_size), second(params, params_size);
    using std::filesystem::u8path;
    *model = new Model(from_files ? Model::load(u8path(first), u8path(second), options)
                                  : Model::from_memory(first, second, options));
  });
}

EXPORTED int mxnet_core_with_threads(const Model* model, int threads, Model** other) {
  return guarded([&] { *other = new Model(model->with_threads(threads)); });
}

EXPORTED int mxnet_core_copy(const Model* model, Model** other) {
  return guarded([&] { *other = new Model(*model); });
}

/// Each sample has as many inputs as `counts` says.
EXPORTED int mxnet_core_quantize(const Interpreter* python, const Model* model,
                                 const ArrayDescriptor* const* samples, const std::size_t* counts,
                                 std::size_t count, const char* const* exclude, Model** other) {
  return interruptible(python, [&] {
    std::vector<Model::Inputs> all;
    all.reserve(count);
    for (std::size_t i = 0; i < count; ++i) all.push_back(views(samples[i], counts[i]));
    *other = new Model(model->quantize(all, {strings(exclude)}));
  });
}

EXPORTED int mxnet_core_save(const Model* model, const char* symbol, const char* params) {
  return guarded(
      [&] { model->save(std::filesystem::u8path(symbol), std::filesystem::u8path(params)); });
}

EXPORTED void mxnet_core_free_model(const Model* model) { delete model; }
EXPORTED void mxnet_core_free_array(const Array* array) { delete array; }
EXPORTED int mxnet_core_threads(const Model* model) { return model->threads(); }

/// An input name (list 0), an output name (1) or a warning (2). Null after the last.
EXPORTED const char* mxnet_core_item(const Model* model, int list, std::size_t index) {
  const auto& items = list == 0   ? model->input_names()
                      : list == 1 ? model->output_names()
                                  : model->warnings();
  return index < items.size() ? items[index].c_str() : nullptr;
}

EXPORTED int mxnet_core_run(const Interpreter* python, const Model* model,
                            const ArrayDescriptor* inputs, std::size_t count,
                            ArrayDescriptor* outputs) {
  return interruptible(python, [&] {
    for (const Array& result : model->run(views(inputs, count))) {
      // NumPy has no bfloat16.
      auto* own = new Array(result.type() == DType::kBfloat16 ? converted(result, DType::kFloat32)
                                                              : result);
      *outputs++ = {nullptr,
                    own->raw(),
                    own->shape().data(),
                    static_cast<int>(own->shape().size()),
                    static_cast<int>(own->type()),
                    own};
    }
  });
}

EXPORTED int mxnet_core_explain(const Model* model, const ArrayDescriptor* inputs,
                                std::size_t count) {
  return guarded([&] {
    Model::InputTypes types;
    for (const ArrayDescriptor* input = inputs; input != inputs + count; ++input)
      types.emplace(input->name, input->array_type());
    text = model->explain(types);
  });
}
