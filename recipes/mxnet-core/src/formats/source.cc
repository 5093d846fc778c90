#include "formats/source.h"

#include <cerrno>
#include <fstream>
#include <system_error>

namespace mxnet::core {
namespace {

struct MemoryBuffer final : std::streambuf {
  explicit MemoryBuffer(std::string_view bytes) {
    char* const first = const_cast<char*>(bytes.data());
    setg(first, first, first + bytes.size());
  }
};

Index size_of_file(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error) throw std::system_error(error, in_utf8(file));
  return static_cast<Index>(size);
}

std::unique_ptr<std::streambuf> opened(const std::filesystem::path& file) {
  auto buffer = std::make_unique<std::filebuf>();
  if (buffer->open(file, std::ios::in | std::ios::binary) != nullptr) return buffer;
  const std::error_code error(errno, std::generic_category());
  throw std::system_error(error, in_utf8(file));
}

}  // namespace

std::string in_utf8(const std::filesystem::path& file) {
  const auto text = file.u8string();
  return {text.begin(), text.end()};
}

void naming(const std::string& name, const std::function<void()>& body) {
  try {
    body();
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(name + ": " + error.what());
  }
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
