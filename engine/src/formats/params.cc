// The file is a list of arrays and then a list of their names. All numbers are little-endian.
#include "formats/params.h"

#include <algorithm>
#include <cstring>

#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

constexpr std::uint64_t kListMark = 0x112;
// The top 16 bits of the reserved field, when it holds a stamp.
constexpr std::uint64_t kStampMark = std::uint64_t{0xC04E} << 48U;
constexpr Index kMostArrays = 1'000'000;

// Magic numbers at the start of an array. The oldest format has the rank there instead.
constexpr std::uint32_t kWideExtents = 0xF993FAC8;
constexpr std::uint32_t kWithStorage = 0xF993FAC9;
constexpr std::uint32_t kNumpyShapes = 0xF993FACA;

enum Storage { kDense, kByRow, kCompressed };

class ArrayReader {
 public:
  // A tiny file can describe huge sparse arrays, so `dense_bytes_` limits their total dense size.
  explicit ArrayReader(Source& source)
      : source_(source), left_(source.size()), dense_bytes_((Index{64} << 20) + 1000 * left_) {}

  ArrayFile all() {
    const std::uint64_t mark = left_ < 8 ? 0 : number<std::uint64_t>();
    refuse_lfs_pointer({reinterpret_cast<const char*>(&mark), sizeof mark});
    if (mark != kListMark) refuse("it is not an array file of mx.nd.save");
    const std::uint64_t stamp = number<std::uint64_t>() ^ kStampMark;
    const auto count = number<Index>();
    if (count < 0 || count > kMostArrays) {
      refuse("it claims " + std::to_string(count) + " arrays; the limit is " +
             std::to_string(kMostArrays));
    }
    std::vector<NamedArray> arrays;
    for (Index i = 0; i < count; ++i) {
      naming("array " + std::to_string(i + 1) + " of " + std::to_string(count),
             [&] { arrays.push_back({"", array()}); });
    }
    naming("the names", [&] { read_names(arrays); });
    return {std::move(arrays), stamp >> 48U == 0 ? stamp : 0};
  }

 private:
  void require(Index count, Index width) const {
    if (count >= 0 && count <= left_ / width) return;
    refuse("the file is truncated or corrupt: at byte " + std::to_string(source_.size() - left_) +
           " it has " + std::to_string(left_) + " bytes left, for " + std::to_string(count) +
           " x " + std::to_string(width));
  }

  void read(void* to, Index bytes) {
    require(bytes, 1);
    if (bytes != 0 && !source_.stream().read(static_cast<char*>(to), bytes))
      refuse("reading it failed");
    left_ -= bytes;
  }

  template <typename T>
  T number() {
    T value = 0;
    read(&value, sizeof value);
    return value;
  }

  void read_names(std::vector<NamedArray>& arrays) {
    const auto count = number<std::uint64_t>();
    if (count == 0) return;
    if (count != arrays.size()) {
      refuse("there are " + std::to_string(count) + ", for " + std::to_string(arrays.size()) +
             " arrays");
    }
    for (NamedArray& named : arrays) {
      const auto length = number<Index>();
      require(length, 1);
      named.name.resize(static_cast<std::size_t>(length));
      read(named.name.data(), length);
    }
  }

  template <typename Extent>
  Shape extents(Index rank) {
    if (rank < 0 || rank > Index{kMostAxes}) {
      refuse("it claims " + std::to_string(rank) + " axes; the limit is " +
             std::to_string(kMostAxes));
    }
    Shape shape(static_cast<std::size_t>(rank));
    for (Index& extent : shape) extent = number<Extent>();
    return shape;
  }

  Shape shape() { return extents<Index>(number<std::int32_t>()); }
  DType type() { return dtype_of_flag(number<std::int32_t>()); }

  Array elements(const ArrayType& type) {
    require(element_count(type.shape), size_of(type.type));
    Array array(type.type, type.shape);
    read(array.raw(), array.bytes());
    if (type.type == DType::kBool) {
      char* const flags = bytes_of(array);
      std::replace_if(flags, flags + array.size(), [](char flag) { return flag != 0; }, char{1});
    }
    return array;
  }

  Array array() {
    const auto mark = number<std::uint32_t>();
    const bool has_storage = mark == kWithStorage || mark == kNumpyShapes;
    const std::int32_t storage = has_storage ? number<std::int32_t>() : std::int32_t{kDense};
    if (storage > kCompressed)
      refuse("its kind of storage, " + std::to_string(storage) + ", is unknown");
    const Shape stored = storage > kDense ? shape() : Shape();
    const bool wide = has_storage || mark == kWideExtents;
    const Index rank = wide ? Index{number<std::int32_t>()} : Index{mark};
    // An array that was never given a shape.
    if (rank == (mark == kNumpyShapes ? -1 : 0)) return {DType::kFloat32, {0}};
    const Shape whole = wide ? extents<Index>(rank) : extents<std::uint32_t>(rank);
    number<std::uint64_t>();  // The device that it was on.
    const DType element = type();
    return storage > kDense ? sparse(storage == kByRow, stored, {whole, element})
                            : elements({whole, element});
  }

  Array sparse(bool by_row, const Shape& stored, const ArrayType& whole) {
    std::vector<ArrayType> index_types(by_row ? 1 : 2);
    for (ArrayType& index : index_types) {
      index.type = type();
      index.shape = shape();
    }
    const Array values = elements({stored, whole.type});
    const Array first = converted(elements(index_types[0]), DType::kInt64);
    const Array last = by_row ? first : converted(elements(index_types[1]), DType::kInt64);

    require_rank("the sparse array", whole.shape, by_row ? 1 : 2, by_row ? kMostAxes : 2);
    const Index width = size_of(whole.type), rows = whole.shape[0];
    if (element_count(whole.shape) > dense_bytes_ / width) {
      refuse("it is sparse, and with its shape " + to_string(whole.shape) +
             " the dense arrays would be over 64 MB plus 1000 times the file");
    }
    Array dense(whole.type, whole.shape);
    dense_bytes_ -= dense.bytes();
    fill(dense, 0);
    if (values.size() == 0) return dense;

    // row_sparse: `last` has the row indices. CSR: `first` is indptr, and `last` has the columns.
    const Index columns = rows == 0 ? 0 : dense.size() / rows, run = by_row ? columns : 1;
    const auto check = [](bool holds) {
      if (!holds) refuse("it is sparse, and its indices do not fit its values or its shape");
    };
    check(run != 0 && values.size() / run == last.size() && (by_row || first.size() == rows + 1));
    for (Index i = 0, row = 0; i < last.size(); ++i) {
      const Index place = last.data<Index>()[i];
      while (!by_row && row < rows && first.data<Index>()[row + 1] <= i) ++row;
      check(place >= 0 && place < (by_row ? rows : columns) && row < rows);
      std::copy_n(bytes_of(values) + i * run * width, run * width,
                  bytes_of(dense) + (row * columns + place * run) * width);
    }
    return dense;
  }

  Source& source_;
  Index left_;
  Index dense_bytes_;
};

}  // namespace

ArrayFile read_arrays(Source& source) {
  ArrayFile contents;
  naming(source.name(), [&] { contents = ArrayReader(source).all(); });
  return contents;
}

void write_arrays(const ArrayFile& contents, std::ostream& file) {
  const std::vector<NamedArray>& arrays = contents.arrays;
  const auto put = [&](auto... numbers) {
    (file.write(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  };
  constexpr std::int32_t kCpu = 1;
  put(kListMark, kStampMark | contents.stamp, static_cast<Index>(arrays.size()));
  for (const auto& [name, array] : arrays) {
    const auto rank = static_cast<std::int32_t>(array.shape().size());
    put(rank == 0 ? kNumpyShapes : kWithStorage, std::int32_t{kDense}, rank);
    for (const Index extent : array.shape()) put(extent);
    put(kCpu, std::int32_t{0}, static_cast<std::int32_t>(array.type()));
    file.write(bytes_of(array), array.bytes());
  }
  put(static_cast<Index>(arrays.size()));
  for (const NamedArray& named : arrays) {
    put(static_cast<Index>(named.name.size()));
    file << named.name;
  }
}

std::vector<NamedArray> load_arrays(const std::filesystem::path& file) {
  Source source(file);
  return read_arrays(source).arrays;
}

std::vector<NamedArray> arrays_from_memory(std::string_view bytes) {
  Source source("the arrays", bytes);
  return read_arrays(source).arrays;
}

}  // namespace mxnet::core
