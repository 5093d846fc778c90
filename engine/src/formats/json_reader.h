// Reads JSON value by value on RapidJSON's pull parser, so no document is ever held in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace mxnet::core {

/// Each method reads the next value. Bad syntax, or a value of another type, is refused with its
/// line number. Text after the first top-level value is ignored, as MXNet ignores it.
class JsonReader {
 public:
  /// The text must outlive the reader.
  explicit JsonReader(std::string_view text);
  ~JsonReader();

  /// `read` must consume one value each time that it is called.
  void object(const std::function<void(const std::string& key)>& read);
  void array(const std::function<void()>& read);

  std::string string();
  std::int64_t integer(std::int64_t lowest, std::int64_t highest);

  /// Any value whose lists and objects are nested at most this deep.
  void skip(int deepest);

 private:
  class Tokens;

  std::unique_ptr<Tokens> tokens_;
};

}  // namespace mxnet::core
