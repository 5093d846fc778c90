// The C functions that the package mxnet_core calls through ctypes. They are no public interface.
// Each that can fail returns a Status, and leaves its message in mxnet_core_text().
#include <list>
#include <system_error>

#include "base/call.h"
#include "interpreter.h"
#include "json_text.h"
#include "mxnet_core/model.h"
#include "mxnet_core/runtime.h"

namespace {

using namespace mxnet::core;
using python::api;
using python::Object;

enum Status {
  kNeedsConversion = -1,
  kDone,
  kBadValue,
  kNoMemory,
  kOther,
  kSystem /* plus errno */
};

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
  } catch (const python::NeedsConversion&) {
    return kNeedsConversion;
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

// Releases the GIL for `body`. On the main thread, signal handlers run between steps. An exception
// from one stops the call, and stays set for ctypes to raise.
template <typename Body>
void without_gil(bool on_main_thread, const Body& body) {
  struct Released {
    ~Released() { api.acquire_gil(state); }
    void* state;
  } released{api.release_gil()};
  const auto poll = [&] {
    api.acquire_gil(released.state);
    const bool raised = api.check_signals() != 0;
    released.state = api.release_gil();
    if (raised) throw std::runtime_error("interrupted");
  };
  on_main_thread ? Call::polling(poll, std::cref(body)) : body();
}

std::vector<std::string> strings(const char* const* until_null) {
  std::vector<std::string> all;
  while (*until_null != nullptr) all.emplace_back(*until_null++);
  return all;
}

// One call of an operator that is written in Python.
struct OperatorCall {
  const std::vector<ArrayView>& inputs;
  std::vector<Array> outputs;
};

/// Takes the GIL. It returns false after an exception, which it keeps.
using Callback = bool (*)(const char* name, const char* attributes, OperatorCall* call);

CustomOperator calling(Callback callback, const std::string& name) {
  return [=](const std::vector<ArrayView>& inputs,
             const std::map<std::string, std::string>& attributes) {
    OperatorCall call{inputs, {}};
    if (!callback(name.c_str(), python::json_of(attributes).c_str(), &call))
      throw std::runtime_error("the operator raised");
    return std::move(call.outputs);
  };
}

/// In the order of Options in _binding.py.
struct LoadOptions {
  int threads;
  int precision;
  const char* const* inputs;
  const char* const* outputs;
  const std::uint64_t* seed;
  const char* const* operators;
  Callback callback;
  bool allow_missing_operators;
};

}  // namespace

#ifdef _WIN32
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C" __attribute__((visibility("default")))
#endif

EXPORTED void mxnet_core_set_api(const python::Api* table) { api = *table; }

EXPORTED const char* mxnet_core_text() { return text.c_str(); }

EXPORTED int mxnet_core_runtime_info() {
  return guarded([] { text = to_string(runtime_info()); });
}

/// `names` and `arrays` are ModelOptions::parameters.
EXPORTED int mxnet_core_load(bool from_files, const char* symbol, std::size_t symbol_size,
                             const char* params, std::size_t params_size, const LoadOptions* own,
                             Object names, Object arrays, Model** model) {
  return guarded([&] {
    ModelOptions options{own->threads, strings(own->inputs), strings(own->outputs),
                         static_cast<Precision>(own->precision)};
    if (own->seed != nullptr) options.seed = *own->seed;
    for (const std::string& name : strings(own->operators))
      options.operators.emplace(name, calling(own->callback, name));
    const python::Given parameters(names, arrays);
    options.parameters = parameters.inputs();
    options.allow_missing_operators = own->allow_missing_operators;
    const std::string_view first(symbol, symbol_size), second(params, params_size);
    using std::filesystem::u8path;
    without_gil(false, [&] {
      *model = new Model(from_files ? Model::load(u8path(first), u8path(second), options)
                                    : Model::from_memory(first, second, options));
    });
  });
}

/// Appends a copy of each input, which Python may keep or change.
EXPORTED int mxnet_core_take_inputs(const OperatorCall* call, Object list) {
  return guarded([&] {
    for (const ArrayView& input : call->inputs)
      python::append(list, converted(input, input.type()));
  });
}

EXPORTED int mxnet_core_add_output(OperatorCall* call, Object names, Object arrays) {
  return guarded([&] {
    const python::Given given(names, arrays);
    for (const auto& [name, array] : given.inputs())
      call->outputs.push_back(converted(array, array.type()));
  });
}

EXPORTED int mxnet_core_with_threads(const Model* model, int threads, Model** other) {
  return guarded([&] { *other = new Model(model->with_threads(threads)); });
}

EXPORTED int mxnet_core_copy(const Model* model, Model** other) {
  return guarded([&] { *other = new Model(*model); });
}

/// Each sample is a pair of the names and the arrays.
EXPORTED int mxnet_core_quantize(const Model* model, bool on_main_thread, Object samples,
                                 const char* const* exclude, Model** other) {
  return guarded([&] {
    std::list<python::Given> given;
    std::vector<Model::Inputs> all;
    for (python::Size i = 0; i < api.tuple_size(samples); ++i) {
      Object pair = api.tuple_item(samples, i);
      all.push_back(given.emplace_back(api.tuple_item(pair, 0), api.tuple_item(pair, 1)).inputs());
    }
    without_gil(on_main_thread,
                [&] { *other = new Model(model->quantize(all, {strings(exclude)})); });
  });
}

EXPORTED int mxnet_core_save(const Model* model, const char* symbol, const char* params) {
  return guarded(
      [&] { model->save(std::filesystem::u8path(symbol), std::filesystem::u8path(params)); });
}

/// Appends the two files' contents, as arrays of bytes.
EXPORTED int mxnet_core_to_memory(const Model* model, Object list) {
  return guarded([&] {
    const auto contents = std::make_shared<Model::Contents>();
    without_gil(false, [&] { *contents = model->to_memory(); });
    for (std::string* file : {&contents->symbol, &contents->params})
      python::append(list,
                     {{contents, file->data()}, DType::kUint8, {static_cast<Index>(file->size())}});
  });
}

EXPORTED int mxnet_core_describe(const Model* model) {
  return guarded([&] { text = python::json_of(model->describe()); });
}

EXPORTED int mxnet_core_profile(const Model* model, bool on_main_thread, Object names,
                                Object arrays) {
  return guarded([&] {
    const python::Given given(names, arrays);
    without_gil(on_main_thread, [&] { text = python::json_of(model->profile(given.inputs())); });
  });
}

EXPORTED void mxnet_core_free_model(const Model* model) { delete model; }
EXPORTED int mxnet_core_threads(const Model* model) { return model->threads(); }

/// An input name (list 0), an output name (1) or a warning (2). Null after the last.
EXPORTED const char* mxnet_core_item(const Model* model, int list, std::size_t index) {
  const auto& items = list == 0   ? model->input_names()
                      : list == 1 ? model->output_names()
                                  : model->warnings();
  return index < items.size() ? items[index].c_str() : nullptr;
}

EXPORTED int mxnet_core_run(const Model* model, bool on_main_thread, Object names, Object arrays,
                            Object results) {
  return guarded([&] {
    const python::Given given(names, arrays);
    std::vector<Array> outputs;
    without_gil(on_main_thread, [&] { outputs = model->run(given.inputs()); });
    for (const Array& output : outputs) python::append(results, output);
  });
}

EXPORTED int mxnet_core_explain(const Model* model, Object names, Object arrays) {
  return guarded([&] {
    const python::Given given(names, arrays);
    Model::InputTypes types;
    for (const auto& [name, array] : given.inputs())
      types.emplace(name, ArrayType{array.shape(), array.type()});
    without_gil(false, [&] { text = model->explain(types); });
  });
}
