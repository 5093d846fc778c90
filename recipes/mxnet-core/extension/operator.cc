#include "operator.h"

#include <algorithm>
#include <cstring>

namespace mxnet::core::extension {

void complete(const std::string& name, Shape& given, const Shape& expected) {
  const auto fits = [](Index a, Index b) { return a == kUnknown || a == b; };
  if (!given.empty() &&
      !std::equal(given.begin(), given.end(), expected.begin(), expected.end(), fits)) {
    throw std::invalid_argument(name + " has shape " + to_string(given) + ", expected " +
                                to_string(expected));
  }
  given = expected;
}

// The API has no way to answer "not known yet".
void require_known(const std::string& name, const Shape& shape) {
  if (std::count(shape.begin(), shape.end(), kUnknown) != 0) {
    throw std::invalid_argument("the shape of " + name + ", " + to_string(shape) +
                                ", must be known in full; an extent of 0 needs mx.np_shape()");
  }
}

void require_inputs(const Operator& op, std::size_t given) {
  if (given != static_cast<std::size_t>(op.input_count())) {
    throw std::invalid_argument("expected " + std::to_string(op.input_count()) + " inputs, got " +
                                std::to_string(given));
  }
}

void copy(const Input& from, const Output& to) {
  if (from.size() != to.size()) throw std::invalid_argument("the sizes in and out differ");
  if (from.size() == 0) return;
  std::memmove(to.data(), from.data(), static_cast<std::size_t>(from.size()) * sizeof(float));
}

const Catalogue& Catalogue::all() {
  // Never destroyed: MXNet's workers may still run an operator while the process exits.
  static const Catalogue* const whole = [] {
    auto* catalogue = new Catalogue;
    for (const auto add :
         {add_arithmetic, add_dropout, add_elementwise, add_layers, add_normalization, add_pooling,
          add_rearranging, add_report, add_rnn, add_softmax}) {
      add(*catalogue);
    }
    return catalogue;
  }();
  return *whole;
}

bool Catalogue::has(const std::string& name) const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [&](const auto& entry) { return entry.first == name; });
}

const Factory& Catalogue::find(const std::string& name) const {
  for (const auto& entry : entries_) {
    if (entry.first == name) return entry.second;
  }
  throw std::invalid_argument("the core has no operator " + name);
}

std::unique_ptr<Operator> create(const Factory& make, const RawAttributes& raw,
                                 const RawAttributes& offered) {
  Attributes attributes(raw, offered);
  std::unique_ptr<Operator> op = make(attributes);
  attributes.refuse_the_rest();
  return op;
}

}  // namespace mxnet::core::extension
