// Implements MXNet's C predict API (c_predict_api.h) on a Model.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iostream>

#include "mxnet_core/model.h"
// After <cstdint>, which it needs and does not include.
#include <mxnet/c_predict_api.h>

namespace {

using namespace mxnet::core;
using Extents = std::vector<std::uint32_t>;

thread_local std::string last_error;

template <typename Body>
int guarded(const Body& body) {
  try {
    body();
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return -1;
  }
}

template <typename T>
T* present(T* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(std::string(name) + " is null");
  return pointer;
}

template <typename T>
const T& item(const std::vector<T>& items, std::uint32_t index) {
  if (index < items.size()) return items[index];
  throw std::invalid_argument("the index is " + std::to_string(index) + ", and there are " +
                              std::to_string(items.size()));
}

std::string_view bytes_at(const void* first, int size) {
  if (size < 0) throw std::invalid_argument("the size is negative; the limit is 2 GB");
  return {static_cast<const char*>(size == 0 ? "" : present(first, "the pointer to the bytes")),
          static_cast<std::size_t>(size)};
}

Extents narrowed(const Shape& shape) {
  Extents extents;
  for (const Index extent : shape) extents.push_back(static_cast<std::uint32_t>(extent));
  return extents;
}

void require_size(const std::string& name, const Array& array, std::uint32_t size) {
  if (array.size() == size) return;
  throw std::invalid_argument(name + " has the shape " + to_string(array.shape()) +
                              ", and the size given is " + std::to_string(size));
}

void copy_bytes(const void* from, const Array& like, void* to) {
  if (like.size() != 0)
    std::memcpy(present(to, "data"), present(from, "data"), static_cast<std::size_t>(like.bytes()));
}

Model::InputTypes listed(std::uint32_t count, const char** keys, const std::uint32_t* ends,
                         const std::uint32_t* extents) {
  Model::InputTypes types;
  for (std::uint32_t i = 0; i < count; ++i) {
    Shape& shape = types[present(present(keys, "input_keys")[i], "an input's key")].shape;
    shape.clear();
    for (auto at = present(ends, "input_shape_indptr")[i]; at < ends[i + 1]; ++at) {
      shape.push_back(present(extents, "input_shape_data")[at]);
    }
  }
  return types;
}

struct List {
  void add(const std::string& name, const Array& array) {
    items.push_back({name,
                     array.type() == DType::kFloat32 ? array : converted(array, DType::kFloat32),
                     narrowed(array.shape())});
  }

  struct Item {
    std::string name;
    Array array;
    Extents shape;
  };
  std::vector<Item> items;
};

struct Predictor {
  // Each input copies the array of the same name and shape in `earlier`, or else starts as zeros.
  Predictor(Model loaded, Model::InputTypes given, const std::map<std::string, Array>& earlier)
      : model(std::move(loaded)), types(std::move(given)) {
    // As in MXNet, a key that the model lacks is ignored.
    const std::vector<std::string>& names = model.input_names();
    for (auto one = types.begin(); one != types.end();) {
      one = std::count(names.begin(), names.end(), one->first) != 0 ? std::next(one)
                                                                    : types.erase(one);
    }
    Model::Signature signature = model.infer(types);
    output_types = std::move(signature.outputs);
    for (const ArrayType& type : output_types) output_shapes.push_back(narrowed(type.shape));
    for (const auto& [name, type] : signature.inputs) {
      const auto old = earlier.find(name);
      const bool alike = old != earlier.end() && old->second.shape() == type.shape;
      const Array array = alike ? converted(old->second, type.type) : Array(type.type, type.shape);
      if (!alike) std::fill_n(static_cast<char*>(array.raw()), array.bytes(), char{0});
      inputs.emplace(name, array);
    }
  }

  void forward() {
    outputs.clear();
    outputs = model.run({inputs.begin(), inputs.end()}, monitor);
  }

  Model model;
  Model::InputTypes types;
  std::vector<ArrayType> output_types;
  std::vector<Extents> output_shapes;
  std::map<std::string, Array> inputs;
  std::vector<Array> outputs;
  Model::Observer monitor;
};

Predictor& predictor(PredictorHandle handle) {
  return *static_cast<Predictor*>(present(handle, "the handle"));
}

void create(const char* symbol, std::string_view params, int device, const Model::InputTypes& types,
            ModelOptions options, int count, PredictorHandle* out) {
  // MXNet's cpu, cpu_pinned and cpu_shared.
  if (device != 1 && device != 3 && device != 5) {
    throw std::invalid_argument("dev_type is " + std::to_string(device) +
                                ", and the core runs on the CPU, which is 1");
  }
  if (count < 1) throw std::invalid_argument("num_threads is " + std::to_string(count));
  present(out, "out");
  for (const auto& input : types) options.inputs.push_back(input.first);
  options.ignore_unknown_inputs = true;
  const Model model = Model::from_memory(present(symbol, "symbol_json_str"), params, options);
  // The API has no way to return warnings.
  for (const std::string& warning : model.warnings())
    std::cerr << "mxnet-core: " << warning << '\n';
  std::vector<std::unique_ptr<Predictor>> made(static_cast<std::size_t>(count));
  for (auto& one : made) one = std::make_unique<Predictor>(model, types, model.defaults());
  for (auto& one : made) *out++ = one.release();
}

}  // namespace

const char* MXGetLastError() { return last_error.c_str(); }

int MXPredCreate(const char* symbol_json_str, const void* param_bytes, int param_size, int dev_type,
                 int dev_id, uint32_t num_input_nodes, const char** input_keys,
                 const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                 PredictorHandle* out) {
  return MXPredCreateMultiThread(symbol_json_str, param_bytes, param_size, dev_type, dev_id,
                                 num_input_nodes, input_keys, input_shape_indptr, input_shape_data,
                                 1, out);
}

int MXPredCreateEx(const char* symbol_json_str, const void* param_bytes, int param_size,
                   int dev_type, int /*dev_id*/, const uint32_t num_input_nodes,
                   const char** input_keys, const uint32_t* input_shape_indptr,
                   const uint32_t* input_shape_data, const uint32_t num_provided_arg_dtypes,
                   const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
                   PredictorHandle* out) {
  return guarded([&] {
    Model::InputTypes types =
        listed(num_input_nodes, input_keys, input_shape_indptr, input_shape_data);
    for (std::uint32_t i = 0; i < num_provided_arg_dtypes; ++i) {
      const auto found = types.find(
          present(present(provided_arg_dtype_names, "provided_arg_dtype_names")[i], "a name"));
      if (found != types.end())
        found->second.type = dtype_of_flag(present(provided_arg_dtypes, "provided_arg_dtypes")[i]);
    }
    create(symbol_json_str, bytes_at(param_bytes, param_size), dev_type, types, {}, 1, out);
  });
}

int MXPredCreatePartialOut(const char* symbol_json_str, const void* param_bytes, int param_size,
                           int dev_type, int /*dev_id*/, uint32_t num_input_nodes,
                           const char** input_keys, const uint32_t* input_shape_indptr,
                           const uint32_t* input_shape_data, uint32_t num_output_nodes,
                           const char** output_keys, PredictorHandle* out) {
  return guarded([&] {
    ModelOptions options;
    for (std::uint32_t i = 0; i < num_output_nodes; ++i) {
      options.outputs.push_back(present(present(output_keys, "output_keys")[i], "an output's key") +
                                std::string("_output"));
    }
    create(symbol_json_str, bytes_at(param_bytes, param_size), dev_type,
           listed(num_input_nodes, input_keys, input_shape_indptr, input_shape_data), options, 1,
           out);
  });
}

int MXPredCreateMultiThread(const char* symbol_json_str, const void* param_bytes, int param_size,
                            int dev_type, int /*dev_id*/, uint32_t num_input_nodes,
                            const char** input_keys, const uint32_t* input_shape_indptr,
                            const uint32_t* input_shape_data, int num_threads,
                            PredictorHandle* out) {
  return guarded([&] {
    create(symbol_json_str, bytes_at(param_bytes, param_size), dev_type,
           listed(num_input_nodes, input_keys, input_shape_indptr, input_shape_data), {},
           num_threads, out);
  });
}

int MXPredReshape(uint32_t num_input_nodes, const char** input_keys,
                  const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                  PredictorHandle handle, PredictorHandle* out) {
  return guarded([&] {
    const Predictor& old = predictor(handle);
    Model::InputTypes types = old.types;
    for (const auto& [name, type] :
         listed(num_input_nodes, input_keys, input_shape_indptr, input_shape_data)) {
      types[name].shape = type.shape;
    }
    present(out, "out");
    *out = new Predictor(old.model, std::move(types), old.inputs);
  });
}

int MXPredGetOutputShape(PredictorHandle handle, uint32_t index, uint32_t** shape_data,
                         uint32_t* shape_ndim) {
  return guarded([&] {
    const Extents& shape = item(predictor(handle).output_shapes, index);
    *present(shape_data, "shape_data") = const_cast<std::uint32_t*>(shape.data());
    *present(shape_ndim, "shape_ndim") = static_cast<std::uint32_t>(shape.size());
  });
}

// As in MXNet, `out_dtype` is an array with one element per output.
int MXPredGetOutputType(PredictorHandle handle, uint32_t out_index, int* out_dtype) {
  return guarded([&] {
    present(out_dtype, "out_dtype")[out_index] =
        static_cast<int>(item(predictor(handle).output_types, out_index).type);
  });
}

// As in MXNet, `data` here and in MXPredGetOutput has the array's own type, despite the `float*`.
int MXPredSetInput(PredictorHandle handle, const char* key, const float* data, uint32_t size) {
  return guarded([&] {
    const Predictor& own = predictor(handle);
    const std::string name = present(key, "key");
    const std::vector<std::string>& unused = own.model.unused_inputs();
    if (std::find(unused.begin(), unused.end(), name) != unused.end()) return;
    const auto found = own.inputs.find(name);
    if (found == own.inputs.end()) {
      throw std::invalid_argument("cannot find input key " + name +
                                  "; to set a parameter, list it in input_keys");
    }
    require_size(name, found->second, size);
    copy_bytes(data, found->second, found->second.raw());
  });
}

int MXPredForward(PredictorHandle handle) {
  return guarded([&] { predictor(handle).forward(); });
}

// The whole pass is one step.
int MXPredPartialForward(PredictorHandle handle, int step, int* step_left) {
  return guarded([&] {
    *present(step_left, "step_left") = 0;
    if (step == 0) predictor(handle).forward();
  });
}

int MXPredGetOutput(PredictorHandle handle, uint32_t index, float* data, uint32_t size) {
  return guarded([&] {
    const Predictor& own = predictor(handle);
    if (own.outputs.empty()) throw std::invalid_argument("there is no output before MXPredForward");
    const Array& output = item(own.outputs, index);
    require_size("output " + std::to_string(index), output, size);
    copy_bytes(output.raw(), output, data);
  });
}

int MXPredFree(PredictorHandle handle) {
  delete static_cast<Predictor*>(handle);
  return 0;
}

// This API cannot read an NDArrayHandle, so the callback gets an NDListHandle of one array, valid
// until it returns.
int MXPredSetMonitorCallback(PredictorHandle handle, PredMonitorCallback callback,
                             void* callback_handle, bool /*monitor_all*/) {
  return guarded([&] {
    Model::Observer& monitor = predictor(handle).monitor = nullptr;
    if (callback == nullptr) return;
    monitor = [=](const std::string& name, const ArrayView& value) {
      List list;
      list.add(name, converted(value, DType::kFloat32));
      callback(name.c_str(), &list, callback_handle);
    };
  });
}

int MXNDListCreate(const char* nd_file_bytes, int nd_file_size, NDListHandle* out,
                   uint32_t* out_length) {
  return guarded([&] {
    auto list = std::make_unique<List>();
    for (const NamedArray& one : arrays_from_memory(bytes_at(nd_file_bytes, nd_file_size)))
      list->add(one.name, one.array);
    *present(out_length, "out_length") = static_cast<std::uint32_t>(list->items.size());
    present(out, "out");
    *out = list.release();
  });
}

int MXNDListGet(NDListHandle handle, uint32_t index, const char** out_key, const float** out_data,
                const uint32_t** out_shape, uint32_t* out_ndim) {
  return guarded([&] {
    const List::Item& one =
        item(static_cast<const List*>(present(handle, "the handle"))->items, index);
    *present(out_key, "out_key") = one.name.c_str();
    *present(out_data, "out_data") = one.array.data();
    *present(out_shape, "out_shape") = one.shape.data();
    *present(out_ndim, "out_ndim") = static_cast<std::uint32_t>(one.shape.size());
  });
}

int MXNDListFree(NDListHandle handle) {
  delete static_cast<List*>(handle);
  return 0;
}
