// NumPy's arrays, through pointers into the C APIs of Python and NumPy. The library then need not
// link to libpython, and one build serves every version. The caller holds the GIL.
#pragma once

#include <cstddef>
#include <exception>

#include "mxnet_core/model.h"

namespace mxnet::core::python {

using Object = void*;
using Size = std::ptrdiff_t;

/// Py_buffer.
struct Exported {
  void* data;
  Object owner;
  Size bytes;
  Size item_size;
  int read_only;
  int rank;
  const char* format;
  const Size* shape;
  void* unused[3];
};

/// In the order of the table in _binding.py.
struct Api {
  void* (*release_gil)();
  void (*acquire_gil)(void* state);
  int (*check_signals)();
  void (*clear_error)();
  int (*is_instance)(Object object, Object type);
  int (*get_buffer)(Object object, Exported* view, int flags);
  void (*release_buffer)(Exported* view);
  Size (*tuple_size)(Object tuple);
  Object (*tuple_item)(Object tuple, Size index);
  const char* (*text_of_bytes)(Object bytes);
  int (*append)(Object list, Object item);
  void (*release)(Object object);
  Object (*new_capsule)(void* pointer, const char* name, void (*destructor)(Object));
  void* (*capsule_pointer)(Object capsule, const char* name);
  Object ndarray;
  Object (*new_array)(Object type, int rank, const Size* shape, int type_number,
                      const Size* strides, void* data, int item_size, int flags, Object parent);
  int (*set_base)(Object array, Object owner);
  /// NumPy's number for each of MXNet's type flags.
  Size type_numbers[8];
};

extern Api api;

/// An object is not a contiguous, aligned array of one of MXNet's types.
struct NeedsConversion : std::exception {};

/// Views of a tuple of arrays, which are named by a tuple of at least as many bytes objects.
class Given {
 public:
  Given(Object names, Object arrays);

  const Model::Inputs& inputs() const { return inputs_; }

 private:
  struct Held {
    Held() = default;
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held();

    Exported view = {};
  };

  std::vector<Held> held_;
  Model::Inputs inputs_;
};

/// Appends a NumPy array that shares the array's memory.
void append(Object list, const Array& array);

}  // namespace mxnet::core::python
