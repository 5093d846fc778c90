#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace mxnet::core {

/// New contents for a file. They are written beside it, and take its place only when they are
/// whole. Links to the file stay links, and outside Windows it keeps its owner and its mode.
class Replacement {
 public:
  /// Throws if the name is that of something else than a regular file.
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
  /// Behind any symbolic links.
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

}  // namespace mxnet::core
