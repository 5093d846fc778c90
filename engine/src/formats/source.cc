#include "formats/source.h"

#include <cerrno>
#include <fstream>
#include <system_error>

namespace mxnet::core {
namespace {

// A gigabyte at a time, since Microsoft's streambuf keeps the length in an int.
class MemoryBuffer final : public std::streambuf {
 public:
  explicit MemoryBuffer(std::string_view bytes) : rest_(bytes) {}

 private:
  int_type underflow() override {
    if (rest_.empty()) return traits_type::eof();
    const std::string_view next = rest_.substr(0, std::size_t{1} << 30);
    rest_.remove_prefix(next.size());
    char* const first = const_cast<char*>(next.data());
    setg(first, first, first + next.size());
    return traits_type::to_int_type(*first);
  }

  std::string_view rest_;
};

Index size_of_file(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(openable(file), error);
  if (error) throw std::system_error(error, in_utf8(file));
  return static_cast<Index>(size);
}

std::unique_ptr<std::streambuf> opened(const std::filesystem::path& file) {
  auto buffer = std::make_unique<std::filebuf>();
  if (buffer->open(openable(file), std::ios::in | std::ios::binary) != nullptr) return buffer;
  const std::error_code error(errno, std::generic_category());
  throw std::system_error(error, in_utf8(file));
}

}  // namespace

std::string in_utf8(const std::filesystem::path& file) {
  const auto text = file.u8string();
  return {text.begin(), text.end()};
}

std::filesystem::path openable(const std::filesystem::path& file) {
#ifdef _MSC_VER
  constexpr std::size_t kMaxPath = 260;
  if (file.native().rfind(LR"(\\?\)", 0) == 0) return file;
  std::error_code error;
  // With the long-path prefix, Windows no longer resolves dots or forward slashes.
  const std::wstring whole =
      std::filesystem::absolute(file, error).lexically_normal().make_preferred().native();
  const auto starts = [&](const wchar_t* prefix) { return whole.rfind(prefix, 0) == 0; };
  if (!error && whole.size() >= kMaxPath && !starts(LR"(\\?\)") && !starts(LR"(\\.\)"))
    return starts(LR"(\\)") ? LR"(\\?\UNC)" + whole.substr(1) : LR"(\\?\)" + whole;
#endif
  return file;
}

void naming(const std::string& name, const std::function<void()>& body) {
  try {
    body();
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(name + ": " + error.what());
  }
}

void refuse_lfs_pointer(std::string_view start) {
  if (start.substr(0, 8) != "version ") return;
  throw std::invalid_argument(
      "it is a Git LFS pointer, and not the file itself. Run `git lfs pull`");
}

Source::Source(const std::filesystem::path& file)
    : name_(in_utf8(file)),
      size_(size_of_file(file)),
      buffer_(opened(file)),
      stream_(buffer_.get()) {
  stream_.imbue(std::locale::classic());
}

Source::Source(std::string name, std::string_view bytes)
    : name_(std::move(name)),
      size_(static_cast<Index>(bytes.size())),
      buffer_(std::make_unique<MemoryBuffer>(bytes)),
      stream_(buffer_.get()) {
  stream_.imbue(std::locale::classic());
}

}  // namespace mxnet::core
