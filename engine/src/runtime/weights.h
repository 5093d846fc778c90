// Weights in the form that a kernel wants.
#pragma once

#include <map>

#include "base/cache.h"
#include "graph/graph.h"
#include "kernels/norm/batch_norm.h"
#include "runtime/plan.h"

namespace mxnet::core {

/// For parameters that may change between calls. Nothing that MXNet gives shows that an array is
/// unchanged, so each call compares a digest of every bit. Any thread may use it.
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

/// One graph's. Its plans share each form, and one of them at a time may ask for one.
class Weights {
 public:
  /// It takes the weights that only a layer reads out of the graph. Once such a weight is packed,
  /// the packed form is the only one kept.
  Weights(Graph& graph, WeightCache& changing);

  /// Of a constant of the graph, or of a copy of it that passes have changed.
  Buffer fixed(const Graph& graph, ValueId id, const Packing& packing);

  /// Of the same.
  bool are_finite(const Graph& graph, ValueId id);

  WeightCache& changing() const { return changing_; }

 private:
  struct Entry {
    Buffer master;
    Packing packing;  ///< The master's.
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
