#include "formats/escapes.h"

#include <charconv>
#include <cstdint>
#include <string_view>

namespace mxnet::core {
namespace {

constexpr std::size_t kUnitLength = 6;

// The value of the \uXXXX escape at the start of the text, or 0.
std::uint32_t utf16_unit(std::string_view text) {
  std::uint32_t unit = 0;
  if (text.size() < kUnitLength || text.substr(0, 2) != "\\u") return 0;
  const char* const end = text.data() + kUnitLength;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? unit : 0;
}

struct Escape {
  std::uint32_t code_point;  ///< 0 if it is to stay as it is.
  std::size_t length = 2;
};

Escape escape_at(std::string_view text) {
  const char kind = text.size() > 1 ? text[1] : ' ';
  if (kind != 'u') return {kind == '/' ? U'/' : kind == 'b' ? U'\b' : kind == 'f' ? U'\f' : 0};
  const std::uint32_t high = utf16_unit(text);
  if (high == 0 || high >> 11U != 0x1B) return {high, high != 0 ? kUnitLength : 2};
  const std::uint32_t low = utf16_unit(text.substr(kUnitLength));
  if (high >> 10U != 0x36 || low >> 10U != 0x37) return {0};
  return {0x10000 + ((high & 0x3FFU) << 10U | (low & 0x3FFU)), 2 * kUnitLength};
}

void append_code_point(std::uint32_t code, std::string& json) {
  if (code == '"' || code == '\\' || code == '\n' || code == '\r') {
    json += '\\';
    code = code == '\n' ? U'n' : code == '\r' ? U'r' : code;
  }
  // UTF-8.
  const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  json += static_cast<char>((more != 0 ? 0xFF80U >> more : 0) | code >> 6 * more);
  for (unsigned i = more; i-- > 0;) json += static_cast<char>(0x80U | (code >> 6 * i & 0x3FU));
}

}  // namespace

std::string with_plain_escapes(std::string json) {
  std::string plain;
  std::size_t copied = 0;
  for (std::size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at)) {
    const Escape escape = escape_at(std::string_view(json).substr(at));
    if (escape.code_point != 0) {
      plain.append(json, copied, at - copied);
      append_code_point(escape.code_point, plain);
      copied = at + escape.length;
    }
    at += escape.length;
  }
  if (copied == 0) return json;
  return plain.append(json, copied);
}

}  // namespace mxnet::core
