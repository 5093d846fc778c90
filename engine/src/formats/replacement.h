#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace mxnet::core {

/// Replaces a file by way of a temporary file in the same directory. Links to the file are
/// preserved, and so are its owner and mode outside Windows.
class Replacement {
 public:
  /// Throws if the name exists and is not a regular file.
  explicit Replacement(const std::filesystem::path& name);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  bool has_the_target_of(const Replacement& other) const;

  void write(const std::function<void(std::ostream&)>& contents);
  void finish() const;

 private:
  void check(std::error_code error) const;

  std::filesystem::path name_;
  /// With symbolic links resolved.
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

}  // namespace mxnet::core
