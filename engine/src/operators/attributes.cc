#include "operators/attributes.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <locale>
#include <sstream>
#include <string_view>

namespace mxnet::core {
namespace {

[[noreturn]] void refuse_value(const std::string& name, const std::string& value,
                               const std::string& expected) {
  throw std::invalid_argument(name + "=" + printable(value) + " is not supported, expected " +
                              expected);
}

std::string_view trim(std::string_view text, const char* blanks = " ") {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

template <typename T>
std::optional<Index> parse_as(std::string_view text) {
  // Models that Python 2 saved have tuples like (3L, 3L).
  if (!text.empty() && text.back() == 'L') text.remove_suffix(1);
  if (text.empty()) return std::nullopt;
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// MXNet's own attributes are 32 bits wide, and so are the extents that an extension may return.
std::optional<Index> parse_integer(std::string_view text) { return parse_as<std::int32_t>(text); }

std::optional<double> parse_real(std::string_view text) {
  const std::string word = lower_case(trim(text, "+-"));
  if (word == "inf" || word == "infinity") return text[0] == '-' ? -HUGE_VAL : HUGE_VAL;
  if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
  std::istringstream stream{std::string(text)};
  stream.imbue(std::locale::classic());
  double value = 0;
  return (stream >> value) && stream.eof() ? std::optional(value) : std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  return std::nullopt;
}

std::optional<DType> parse_dtype(std::string_view text) {
  for (const Index flag : {0, 1, 2, 3, 4, 5, 6, 7, 12}) {
    if (text == name_of(dtype_of_flag(flag)) || text == std::to_string(flag))
      return dtype_of_flag(flag);
  }
  return std::nullopt;
}

bool is_balanced(std::string_view text) {
  const auto count = [&](char c) { return std::count(text.begin(), text.end(), c); };
  return count('(') == count(')') && count('[') == count(']');
}

}  // namespace

Attributes::Attributes(RawAttributes values, bool numpy_shapes)
    : values_(std::move(values)), numpy_shapes_(numpy_shapes) {}

std::optional<std::string> Attributes::take(const std::string& name) {
  asked_ = true;
  const auto node = values_.extract(name);
  if (node.empty() || node.mapped() == "None") return std::nullopt;
  return std::string(trim(node.mapped()));
}

template <typename T, typename Parse>
std::optional<T> Attributes::one(const std::string& name, const char* expected,
                                 const Parse& parse) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  const std::optional<T> value = parse(*text);
  if (!value) refuse_value(name, *text, expected);
  return value;
}

template <typename T, typename Parse>
std::optional<std::vector<T>> Attributes::many(const std::string& name, const char* expected,
                                               const Parse& parse) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  if (!is_balanced(*text)) refuse_value(name, *text, expected);
  std::vector<T> values;
  for (std::string_view rest = trim(*text, " ()[]"); !rest.empty();) {
    const std::size_t comma = rest.find(',');
    const std::optional<T> value = parse(trim(rest.substr(0, comma), " ()[]"));
    if (!value) refuse_value(name, *text, expected);
    values.push_back(*value);
    rest.remove_prefix(comma == std::string_view::npos ? rest.size() : comma + 1);
  }
  return values;
}

std::optional<bool> Attributes::boolean(const std::string& name) {
  return one<bool>(name, "True or False", parse_boolean);
}

std::optional<double> Attributes::real(const std::string& name) {
  return one<double>(name, "a number", parse_real);
}

std::optional<Index> Attributes::integer(const std::string& name) {
  return one<Index>(name, "a 32-bit integer", parse_integer);
}

std::optional<Index> Attributes::positive(const std::string& name) {
  return one<Index>(name, "a positive 32-bit integer", [](std::string_view text) {
    const auto value = parse_integer(text);
    return value > 0 ? value : std::nullopt;
  });
}

std::optional<DType> Attributes::dtype(const std::string& name) {
  return one<DType>(name, "a type such as float32", parse_dtype);
}

std::size_t Attributes::input_count() {
  return static_cast<std::size_t>(required("num_args", positive("num_args")));
}

std::optional<Shape> Attributes::integers(const std::string& name) {
  return many<Index>(name, "a tuple of 32-bit integers", parse_integer);
}

std::optional<std::vector<double>> Attributes::reals(const std::string& name) {
  return many<double>(name, "a tuple of numbers", parse_real);
}

std::optional<Shape> Attributes::pair(const std::string& name) {
  auto values = integers(name);
  if (values && values->size() != 2) refuse_value(name, to_string(*values), "two numbers");
  return values;
}

bool Attributes::is_none(const std::string& name) const {
  const auto found = values_.find(name);
  return found != values_.end() && found->second == "None";
}

Bounds Attributes::bounds(const std::string& name) {
  using Bound = std::optional<Index>;
  const auto parse = [](std::string_view text) -> std::optional<Bound> {
    if (text == "None") return std::make_optional(Bound());
    const Bound value = parse_as<Index>(text);
    if (!value) return std::nullopt;
    // Any bound this far out is outside every axis.
    constexpr Index kFar = Index{1} << 31;
    return std::make_optional(Bound(std::clamp(*value, -kFar, kFar)));
  };
  return many<Bound>(name, "a tuple of integers and None", parse).value_or(Bounds());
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
  refuse_value(name, *text, expected);
}

void Attributes::ignore(std::initializer_list<const char*> names) {
  for (const char* name : names) take(name);
}

void Attributes::refuse_the_rest() const {
  for (const auto& entry : values_) {
    if (!is_annotation(entry.first)) {
      throw std::invalid_argument("the attribute " + printable(entry.first) + " is not supported");
    }
  }
}

bool is_annotation(const std::string& name) {
  return name.size() > 4 && name.rfind("__", 0) == 0 && name.rfind("__") == name.size() - 2;
}

std::string printable(const std::string& text) {
  constexpr std::size_t kLongest = 120;
  std::string shown = text.substr(0, kLongest);
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 127; };
  std::replace_if(shown.begin(), shown.end(), is_control, '?');
  return text.size() > kLongest ? shown + "..." : shown;
}

}  // namespace mxnet::core
