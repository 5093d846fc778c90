#include "formats/json_reader.h"

// In a static library, this keeps it apart from a program's own copy.
#define RAPIDJSON_NAMESPACE mxnet_core_rapidjson
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "operators/operator.h"

namespace mxnet::core {

namespace rapid = RAPIDJSON_NAMESPACE;

// RapidJSON's input stream. MXNet writes control characters into strings as they are, which JSON
// forbids, so this presents each as \u00XX.
struct JsonStream {
  using Ch = char;

  static bool is_control(unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; }
  bool at_end() const { return at == text.size(); }

  char Peek() const {
    if (at_end()) return '\0';
    const auto c = static_cast<unsigned char>(text[at]);
    if (!is_control(c)) return text[at];
    return escaped < 4 ? "\\u00"[escaped] : "0123456789abcdef"[escaped == 4 ? c / 16 : c % 16];
  }

  char Take() {
    const char c = Peek();
    if (at_end()) return c;
    escaped = is_control(static_cast<unsigned char>(text[at])) ? (escaped + 1) % 6 : 0;
    at += escaped == 0 ? 1 : 0;
    return c;
  }

  std::size_t Tell() const { return at; }
  // Only parsing in place calls these.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*c*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }

  std::string_view text;
  std::size_t at = 0;
  int escaped = 0;  ///< How many characters of the current escape have been taken.
};

// RapidJSON's templates call these methods by name, with no virtual functions.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)

// RapidJSON does not check what its own allocator returns.
struct ThrowingAllocator : rapid::CrtAllocator {
  void* Realloc(void* old, std::size_t old_size, std::size_t size) {
    void* const grown = CrtAllocator::Realloc(old, old_size, size);
    if (grown == nullptr && size != 0) throw std::bad_alloc();
    return grown;
  }
};

// RapidJSON's handler, which keeps the latest event.
struct JsonToken : rapid::BaseReaderHandler<rapid::UTF8<>, JsonToken> {
  enum Kind { kObject, kArray, kEnd, kString, kInteger, kOther };

  bool is(Kind found) {
    kind = found;
    return true;
  }

  bool Default() { return is(kOther); }
  bool StartObject() { return is(kObject); }
  bool StartArray() { return is(kArray); }
  bool EndObject(rapid::SizeType /*members*/) { return is(kEnd); }
  bool EndArray(rapid::SizeType /*elements*/) { return is(kEnd); }
  bool Int(int value) { return Int64(value); }
  bool Uint(unsigned value) { return Int64(value); }
  bool Int64(std::int64_t value) {
    integer = value;
    return is(kInteger);
  }
  bool String(const char* characters, rapid::SizeType size, bool /*copy*/) {
    string.assign(characters, size);
    return is(kString);
  }

  Kind kind = kOther;
  std::int64_t integer = 0;
  std::string string;
};

// NOLINTEND(bugprone-derived-method-shadowing-base-method)

class JsonReader::Tokens {
 public:
  explicit Tokens(std::string_view text) : stream_{text} { parser_.IterativeParseInit(); }

  const JsonToken& peek() {
    constexpr unsigned kFlags = rapid::kParseStopWhenDoneFlag;
    if (!is_ahead_ && !parser_.IterativeParseNext<kFlags>(stream_, token_)) {
      if (stream_.at_end()) refuse("the file is truncated, or corrupt at its end");
      fail(rapid::GetParseError_En(parser_.GetParseErrorCode()));
    }
    is_ahead_ = true;
    return token_;
  }

  const JsonToken& take() {
    peek();
    is_ahead_ = false;
    return token_;
  }

  const JsonToken& take(JsonToken::Kind kind, const char* what) {
    if (take().kind != kind) fail(std::string("Expected ") + what + ".");
    return token_;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    const std::string_view read = stream_.text.substr(0, stream_.at);
    const auto line = 1 + std::count(read.begin(), read.end(), '\n');
    const std::size_t column = read.size() - (read.rfind('\n') + 1) + 1;
    refuse("the JSON is corrupt: Line " + std::to_string(line) + ", column " +
           std::to_string(column) + ": " + cause);
  }

 private:
  JsonStream stream_;
  rapid::GenericReader<rapid::UTF8<>, rapid::UTF8<>, ThrowingAllocator> parser_;
  JsonToken token_;
  bool is_ahead_ = false;
};

JsonReader::JsonReader(std::string_view text) : tokens_(std::make_unique<Tokens>(text)) {}

JsonReader::~JsonReader() = default;

void JsonReader::object(const std::function<void(const std::string& key)>& read) {
  tokens_->take(JsonToken::kObject, "an object");
  while (tokens_->peek().kind != JsonToken::kEnd) read(string());
  tokens_->take();
}

void JsonReader::array(const std::function<void()>& read) {
  tokens_->take(JsonToken::kArray, "a list");
  while (tokens_->peek().kind != JsonToken::kEnd) read();
  tokens_->take();
}

std::string JsonReader::string() {
  return tokens_->take(JsonToken::kString, "a string in quotes").string;
}

std::int64_t JsonReader::integer(std::int64_t lowest, std::int64_t highest) {
  const std::int64_t value = tokens_->take(JsonToken::kInteger, "an integer").integer;
  if (value < lowest || value > highest)
    tokens_->fail("The number " + std::to_string(value) + " is out of range.");
  return value;
}

void JsonReader::skip(int deepest) {
  int depth = 0;
  do {
    const JsonToken::Kind kind = tokens_->take().kind;
    if (kind == JsonToken::kEnd) --depth;
    if ((kind == JsonToken::kObject || kind == JsonToken::kArray) && ++depth > deepest)
      refuse("its lists are nested more than " + std::to_string(deepest) + " deep");
  } while (depth > 0);
}

}  // namespace mxnet::core
