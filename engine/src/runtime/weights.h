// Storage and caching of packed weights.
#pragma once

#include <map>

#include "base/cache.h"
#include "graph/graph.h"
#include "kernels/norm/batch_norm.h"
#include "runtime/plan.h"

namespace mxnet::core {

/// A thread-safe cache for parameters that may change between calls. MXNet gives no reliable sign
/// that an array is unchanged, so each call hashes the weights.
class WeightCache {
 public:
  explicit WeightCache(Index megabytes) : cache_(floats_for(megabytes << 20)) {}

  /// The extension's, which MXNET_CORE_CACHE_MB bounds.
  static WeightCache& shared();

  Prepared prepare(const LayerParameters& given, const Packing& packing);

 private:
  struct Entry {
    std::uint64_t digest;
    std::vector<float> vectors;  ///< The parameters other than the weight.
    Prepared prepared;
  };

  Cache<Shape, Entry> cache_;
};

/// One graph's constant weights. Its plans share each packed form. Not thread-safe.
class Weights {
 public:
  /// Takes over from the graph each weight that has a single reader. Once such a weight is packed,
  /// only the packed form is kept.
  Weights(Graph& graph, WeightCache& changing);

  /// The packed form of a constant. `graph` may be a copy that passes have changed.
  Buffer fixed(const Graph& graph, ValueId id, const Packing& packing);

  /// Takes the same constants as `fixed`.
  bool are_finite(const Graph& graph, ValueId id);

  WeightCache& changing() const { return changing_; }

 private:
  struct Entry {
    Buffer master;
    Packing packing;  ///< The layout of `master`.
    bool sole;
    std::map<Shape, std::weak_ptr<float>> forms;
    std::optional<bool> finite = {};
    /// While the master is being packed in place.
    std::optional<std::vector<char>> progress = {};
  };

  std::map<ValueId, Entry> entries_;
  WeightCache& changing_;
};

}  // namespace mxnet::core
