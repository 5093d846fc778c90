#include "interpreter.h"

#include <string_view>

namespace mxnet::core::python {
namespace {

// PyBUF_C_CONTIGUOUS | PyBUF_FORMAT, and NPY_ARRAY_CARRAY.
constexpr int kContiguousWithFormat = 0x3C;
constexpr int kContiguousAlignedWritable = 0x501;

// NumPy prefixes the format of an array that is not aligned, or not in the machine's byte order.
DType type_of(const Exported& view) {
  const std::string_view format = view.format;
  if (format == "i" || format == "l" || format == "q")
    return view.item_size == 4 ? DType::kInt32 : DType::kInt64;
  // Each letter's place is MXNet's flag for its type.
  const std::size_t flag = std::string_view("fdeBibq?").find(format);
  if (format.size() != 1 || flag == std::string_view::npos) throw NeedsConversion();
  return static_cast<DType>(flag);
}

template <typename T>
T* or_no_memory(T* made) {
  if (made == nullptr) throw std::bad_alloc();
  return made;
}

}  // namespace

Api api;

Given::Held::~Held() {
  if (view.owner != nullptr) api.release_buffer(&view);
}

Given::Given(Object names, Object arrays)
    : held_(static_cast<std::size_t>(api.tuple_size(arrays))) {
  for (Size i = 0; i < static_cast<Size>(held_.size()); ++i) {
    Object array = api.tuple_item(arrays, i);
    Exported& view = held_.data()[i].view;
    if (api.is_instance(array, api.ndarray) != 1 ||
        api.get_buffer(array, &view, kContiguousWithFormat) != 0) {
      api.clear_error();
      throw NeedsConversion();
    }
    inputs_.emplace(api.text_of_bytes(api.tuple_item(names, i)),
                    ArrayView(view.data, type_of(view), {view.shape, view.shape + view.rank}));
  }
}

void append(Object list, const Array& array) {
  // NumPy has no bfloat16.
  if (array.type() == DType::kBfloat16) return append(list, converted(array, DType::kFloat32));
  const std::vector<Size> shape(array.shape().begin(), array.shape().end());
  const auto number = static_cast<int>(api.type_numbers[static_cast<int>(array.type())]);
  const std::unique_ptr<void, void (*)(Object)> result(
      or_no_memory(api.new_array(api.ndarray, static_cast<int>(shape.size()), shape.data(), number,
                                 nullptr, array.raw(), 0, kContiguousAlignedWritable, nullptr)),
      api.release);
  auto own = std::make_unique<Array>(array);
  Object owner = or_no_memory(api.new_capsule(own.get(), nullptr, [](Object capsule) {
    delete static_cast<Array*>(api.capsule_pointer(capsule, nullptr));
  }));
  [[maybe_unused]] const Array* const in_capsule = own.release();
  if (api.set_base(result.get(), owner) != 0 || api.append(list, result.get()) != 0)
    throw std::bad_alloc();
}

}  // namespace mxnet::core::python
