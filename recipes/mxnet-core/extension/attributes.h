#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <unordered_map>

#include "mxnet_core/tensor.h"

namespace mxnet::core::extension {

using RawAttributes = std::unordered_map<std::string, std::string>;

/// An operator's attributes, which arrive as Python's str() of each value.
/// Each getter takes its attribute out, so what is left at the end is not supported.
/// `None` counts as not given.
class Attributes {
 public:
  /// Those that are `offered` need not be taken.
  explicit Attributes(RawAttributes values, RawAttributes offered = {});

  std::optional<bool> boolean(const std::string& name);
  std::optional<double> real(const std::string& name);
  std::optional<Index> integer(const std::string& name);
  std::optional<Index> positive(const std::string& name);
  /// `num_args`, which MXNet fills in for its own operators only.
  int input_count();
  /// A tuple, a list or a single integer.
  std::optional<Shape> integers(const std::string& name);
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

  void refuse_the_rest() const;

 private:
  std::optional<std::string> take(const std::string& name);

  RawAttributes values_;
  RawAttributes offered_;
};

template <typename T>
T required(const std::string& name, std::optional<T> value) {
  if (!value) throw std::invalid_argument("the attribute " + name + " is required");
  return std::move(*value);
}

}  // namespace mxnet::core::extension
