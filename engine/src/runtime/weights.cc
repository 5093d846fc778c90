#include "runtime/weights.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "kernels/common/microkernels.h"
#include "runtime/digest.h"

namespace mxnet::core {
namespace {

Index megabytes_allowed() {
  const char* variable = std::getenv("MXNET_CORE_CACHE_MB");
  const std::string_view text = variable != nullptr ? variable : "1024";
  std::uint32_t megabytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), megabytes);
  if (error != std::errc() || end != text.data() + text.size()) {
    refuse("MXNET_CORE_CACHE_MB is '" + std::string(text) +
           "', expected a whole number of megabytes");
  }
  return megabytes;
}

Buffer borrowed(const float* data) { return {Buffer(), const_cast<float*>(data)}; }

Buffer shared_floats(const Array& array) { return {array.memory(), array.data()}; }

Buffer packed(Buffer rows, const Packing& packing) {
  if (packing.form.empty()) return rows;
  Buffer result = allocate(packing.floats);
  packing.pack(rows.get(), result.get());
  return result;
}

Prepared prepared_from(const LayerParameters& given, const Packing& packing) {
  Buffer rows =
      given.norm != nullptr ? allocate(given.weight.size()) : borrowed(given.weight.data());
  Buffer bias = allocate(given.weight.shape()[0]);
  given.combine(rows.get(), bias.get());
  return {packed(std::move(rows), packing), std::move(bias)};
}

}  // namespace

WeightCache& WeightCache::shared() {
  // Never destroyed: MXNet's workers may still run an operator while the process exits.
  static auto* const cache = new WeightCache(megabytes_allowed());
  return *cache;
}

Prepared WeightCache::prepare(const LayerParameters& given, const Packing& packing) {
  if (given.norm == nullptr && packing.form.empty()) return prepared_from(given, packing);
  std::vector<const Input*> vectors;
  if (given.bias) vectors.push_back(&*given.bias);
  for (const Input& one : given.of_norm) vectors.push_back(&one);

  // Keyed by address, so that updated weights replace their old entry.
  const auto address = [](const Input& array) {
    return static_cast<Index>(reinterpret_cast<std::uintptr_t>(array.data()));
  };
  const Index filters = given.weight.shape()[0];
  Shape key = joined(packing.form, {address(given.weight), given.weight.size(), filters,
                                    static_cast<Index>(vectors.size())});
  if (given.norm != nullptr) {
    key.insert(key.end(), {address(given.of_norm[2]), given.norm->fix_gamma ? 1 : 0, 0});
    std::memcpy(&key.back(), &given.norm->eps, sizeof(double));
  }
  const std::uint64_t digest = digest_of(given.weight.data(), given.weight.size());
  if (const auto kept = cache_.find(key); kept && kept->digest == digest) {
    const float* old = kept->vectors.data();
    const auto is_same = [&](const Input* now) {
      const auto bytes = static_cast<std::size_t>(filters) * sizeof(float);
      return std::memcmp(std::exchange(old, old + filters), now->data(), bytes) == 0;
    };
    if (std::all_of(vectors.begin(), vectors.end(), is_same)) return kept->prepared;
  }
  cache_.erase(key);
  Entry entry{digest, {}, prepared_from(given, packing)};
  for (const Input* one : vectors)
    entry.vectors.insert(entry.vectors.end(), one->data(), one->data() + filters);
  return cache_.put(key, std::move(entry), std::max(packing.floats, given.weight.size()))->prepared;
}

Weights::Weights(Graph& graph, WeightCache& changing) : changing_(changing) {
  const std::vector<int> readers = graph.readers();
  for (const Node& node : graph.nodes) {
    if (!graph.has_constant_weights(node)) continue;
    const ValueId id = node.inputs[1];

    entries_.emplace(id, Entry{shared_floats(graph.array(id)), {}, readers[id] == 1, {}});
    if (readers[id] == 1) graph.values[id].array.reset();
  }
}

bool Weights::are_finite(const Graph& graph, ValueId id) {
  const auto found = entries_.find(id);
  std::optional<bool> unkept;
  std::optional<bool>& finite = found != entries_.end() ? found->second.finite : unkept;
  if (!finite)
    finite = !std::isnan(micro::kernels().range(fixed(graph, id, {}).get(), graph.size(id)).high);
  return *finite;
}

Buffer Weights::fixed(const Graph& graph, ValueId id, const Packing& packing) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return packed(shared_floats(graph.array(id)), packing);
  Entry& entry = found->second;
  // Pack in place where possible: faulting in fresh pages would cost more than the packing.
  if (entry.sole && packing.pack_in_place && entry.packing.form.empty() &&
      entry.master.use_count() == 1) {
    entry.packing = Packing(packing);
    entry.forms.clear();
    entry.progress.emplace();
  }
  // An earlier call may have run out of memory half way.
  if (entry.progress) entry.packing.pack_in_place(entry.master.get(), *entry.progress);
  entry.progress.reset();
  entry.forms[entry.packing.form] = entry.master;
  if (Buffer kept = entry.forms[packing.form].lock()) return kept;
  Buffer rows = entry.forms[Shape()].lock();
  if (!rows) {
    rows = allocate(graph.size(id));
    entry.packing.unpack(entry.master.get(), rows.get());
  }
  Buffer result = packed(std::move(rows), packing);
  entry.forms[packing.form] = result;
  if (entry.sole && packing.unpack) {
    // The copy, which may fail, comes before any change.
    entry.packing = Packing(packing);
    entry.master = result;
  }
  return result;
}

}  // namespace mxnet::core
