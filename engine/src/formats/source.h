#pragma once

#include <filesystem>
#include <functional>
#include <istream>
#include <memory>
#include <string>
#include <string_view>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

std::string in_utf8(const std::filesystem::path& file);

/// The same file, in the form that Windows needs for a path of 260 characters or more.
std::filesystem::path openable(const std::filesystem::path& file);

/// Runs `body`, and prefixes `name` to the message of any std::invalid_argument.
void naming(const std::string& name, const std::function<void()>& body);

/// Throws if the start of a file shows that it is a pointer of Git LFS.
void refuse_lfs_pointer(std::string_view start);

/// A file, or its contents in the caller's memory, read from start to end.
class Source {
 public:
  explicit Source(const std::filesystem::path& file);
  Source(std::string name, std::string_view bytes);

  const std::string& name() const { return name_; }
  Index size() const { return size_; }
  std::istream& stream() { return stream_; }

 private:
  std::string name_;
  Index size_;
  std::unique_ptr<std::streambuf> buffer_;
  std::istream stream_;
};

}  // namespace mxnet::core
