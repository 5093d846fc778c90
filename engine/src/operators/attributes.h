#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <unordered_map>

#include "mxnet_core/array.h"

namespace mxnet::core {

using RawAttributes = std::unordered_map<std::string, std::string>;

/// The ends or steps of a slice, each of which may be `None`.
using Bounds = std::vector<std::optional<Index>>;

/// An operator's attributes, which arrive as Python's str() of each value. Each getter removes its
/// attribute, so any that remain at the end are unsupported. `None` counts as not given.
class Attributes {
 public:
  explicit Attributes(RawAttributes values, bool numpy_shapes = false);

  std::optional<bool> boolean(const std::string& name);
  std::optional<double> real(const std::string& name);
  std::optional<Index> integer(const std::string& name);
  std::optional<Index> positive(const std::string& name);
  std::optional<std::string> text(const std::string& name) { return take(name); }
  std::optional<DType> dtype(const std::string& name);
  /// `num_args`, which MXNet fills in for its own operators only.
  std::size_t input_count();

  // A tuple, a list or a single value. Nested tuples are flattened.
  std::optional<Shape> integers(const std::string& name);
  std::optional<std::vector<double>> reals(const std::string& name);
  Bounds bounds(const std::string& name);
  /// A height and a width.
  std::optional<Shape> pair(const std::string& name);

  /// For the few attributes where `None` differs from the default. It removes nothing.
  bool is_none(const std::string& name) const;

  std::optional<std::string> choice(const std::string& name,
                                    const std::vector<const char*>& choices);

  /// The value that goes with the chosen name.
  template <typename T>
  std::optional<T> choice(const std::string& name,
                          std::initializer_list<std::pair<const char*, T>> choices) {
    std::vector<const char*> names;
    for (const auto& one : choices) names.push_back(one.first);
    const auto chosen = choice(name, names);
    for (const auto& one : choices) {
      if (chosen == one.first) return one.second;
    }
    return std::nullopt;
  }

  /// Accepts attributes that do not change the result.
  void ignore(std::initializer_list<const char*> names);

  /// Whether the model was saved under mx.np_shape(), where an array may have no axes.
  bool numpy_shapes() const { return numpy_shapes_; }

  /// Whether any attribute was looked for.
  bool asked() const { return asked_; }

  void refuse_the_rest() const;

 private:
  std::optional<std::string> take(const std::string& name);

  template <typename T, typename Parse>
  std::optional<T> one(const std::string& name, const char* expected, const Parse& parse);
  template <typename T, typename Parse>
  std::optional<std::vector<T>> many(const std::string& name, const char* expected,
                                     const Parse& parse);

  RawAttributes values_;
  bool numpy_shapes_;
  bool asked_ = false;
};

template <typename T>
T required(const std::string& name, std::optional<T> value) {
  if (!value) throw std::invalid_argument("the attribute " + name + " is required");
  return std::move(*value);
}

/// Whether it is one of MXNet's notes on a node, such as __lr_mult__ and __profiler_scope__.
bool is_annotation(const std::string& name);

/// Truncates untrusted text and replaces its control characters, for use in a message.
std::string printable(const std::string& text);

}  // namespace mxnet::core
