#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

/// A thread-safe LRU cache, bounded by total cost. Allocate a static one with `new`: MXNet's
/// workers may still run while the process exits.
template <typename Key, typename Value>
class Cache {
 public:
  using Pointer = std::shared_ptr<const Value>;

  explicit Cache(Index capacity) : capacity_(capacity) {}

  Pointer find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  void erase(const Key& key) {
    const std::lock_guard lock(mutex_);
    remove(key);
  }

  /// Erases the keys in [first, end).
  void erase(const Key& first, const Key& end) {
    const std::lock_guard lock(mutex_);
    for (auto next = places_.lower_bound(first); next != places_.end() && next->first < end;)
      remove((next++)->first);
  }

  Pointer put(const Key& key, Value value, Index cost = 1) {
    return put(key, std::make_shared<const Value>(std::move(value)), cost);
  }

  Pointer put(const Key& key, Pointer pointer, Index cost = 1) {
    const std::lock_guard lock(mutex_);
    remove(key);
    if (cost > capacity_) return pointer;
    while (total_ + cost > capacity_) remove(entries_.back().key);
    // Allocating first keeps the two containers consistent if memory runs out.
    std::list<Entry> entry{{key, pointer, cost}};
    places_.emplace(key, entry.begin());
    entries_.splice(entries_.begin(), entry);
    total_ += cost;
    return pointer;
  }

  template <typename Make>
  Pointer get(const Key& key, const Make& make) {
    const Pointer found = find(key);
    return found ? found : put(key, make());
  }

 private:
  struct Entry {
    Key key;
    Pointer value;
    Index cost;
  };

  void remove(const Key& key) {
    const auto found = places_.find(key);
    if (found == places_.end()) return;
    const auto entry = found->second;
    total_ -= entry->cost;
    places_.erase(found);
    entries_.erase(entry);
  }

  Index capacity_;
  Index total_ = 0;
  std::mutex mutex_;
  std::list<Entry> entries_;
  std::map<Key, typename std::list<Entry>::iterator> places_;
};

}  // namespace mxnet::core
