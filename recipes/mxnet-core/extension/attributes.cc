#include "attributes.h"

#include <charconv>
#include <cmath>
#include <locale>
#include <sstream>
#include <string_view>

namespace mxnet::core::extension {
namespace {

[[noreturn]] void refuse(const std::string& name, const std::string& value,
                         const std::string& expected) {
  throw std::invalid_argument(name + "=" + value + " is not supported, expected " + expected);
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(' ') - first + 1);
}

// MXNet's own attributes are 32 bits wide, and so are the extents that an extension may return.
std::optional<Index> parse_integer(std::string_view text) {
  text = trim(text);
  // Models that Python 2 saved have tuples like (3L, 3L).
  if (!text.empty() && text.back() == 'L') text.remove_suffix(1);
  std::int32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// MXNet's notes on a node, such as __lr_mult__ and __profiler_scope__.
bool is_annotation(const std::string& name) {
  return name.size() > 4 && name.rfind("__", 0) == 0 && name.rfind("__") == name.size() - 2;
}

}  // namespace

Attributes::Attributes(RawAttributes values, RawAttributes offered)
    : values_(std::move(values)), offered_(std::move(offered)) {}

std::optional<std::string> Attributes::take(const std::string& name) {
  const auto node = (values_.count(name) != 0 ? values_ : offered_).extract(name);
  if (node.empty() || node.mapped() == "None") return std::nullopt;
  return std::string(trim(node.mapped()));
}

std::optional<bool> Attributes::boolean(const std::string& name) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  if (*text == "True" || *text == "true" || *text == "1") return true;
  if (*text == "False" || *text == "false" || *text == "0") return false;
  refuse(name, *text, "True or False");
}

std::optional<double> Attributes::real(const std::string& name) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  if (*text == "inf" || *text == "-inf") return *text == "inf" ? HUGE_VAL : -HUGE_VAL;
  std::istringstream stream(*text);
  stream.imbue(std::locale::classic());
  double value = 0;
  if (!(stream >> value) || !stream.eof()) refuse(name, *text, "a number");
  return value;
}

std::optional<Index> Attributes::integer(const std::string& name) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  const auto value = parse_integer(*text);
  if (!value) refuse(name, *text, "a 32-bit integer");
  return value;
}

int Attributes::input_count() {
  return static_cast<int>(required("num_args", positive("num_args")));
}

std::optional<Index> Attributes::positive(const std::string& name) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  const auto value = parse_integer(*text);
  if (!value || *value < 1) refuse(name, *text, "a positive 32-bit integer");
  return value;
}

std::optional<Shape> Attributes::integers(const std::string& name) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  std::string_view rest = *text;
  if (rest.size() >= 2 && ((rest.front() == '(' && rest.back() == ')') ||
                           (rest.front() == '[' && rest.back() == ']'))) {
    rest = rest.substr(1, rest.size() - 2);
  }
  Shape values;
  while (!trim(rest).empty()) {
    const std::size_t comma = rest.find(',');
    const auto value = parse_integer(rest.substr(0, comma));
    if (!value) refuse(name, *text, "a tuple of 32-bit integers");
    values.push_back(*value);
    rest.remove_prefix(comma == std::string_view::npos ? rest.size() : comma + 1);
  }
  return values;
}

std::optional<std::string> Attributes::choice(const std::string& name,
                                              const std::vector<const char*>& choices) {
  auto text = take(name);
  if (!text) return std::nullopt;
  std::string expected;
  for (const char* option : choices) {
    if (*text == option) return text;
    expected += expected.empty() ? "" : " or ";
    expected += option;
  }
  refuse(name, *text, expected);
}

void Attributes::ignore(std::initializer_list<const char*> names) {
  for (const char* name : names) values_.erase(name);
}

void Attributes::refuse_the_rest() const {
  for (const auto& entry : values_) {
    if (!is_annotation(entry.first)) {
      throw std::invalid_argument("the attribute " + entry.first + " is not supported");
    }
  }
}

}  // namespace mxnet::core::extension
