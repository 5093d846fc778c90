#include "statistics.h"

#include <map>
#include <mutex>
#include <numeric>

#include "bridge.h"

namespace mxnet::core::extension {
namespace {

struct Orders {
  // Never destroyed: MXNet's workers may still run an operator while the process exits.
  static Orders& all() {
    static auto* const orders = new Orders;
    return *orders;
  }

  std::mutex mutex;
  std::map<const void*, Learning> by_address;
};

ext::MXReturnValue give_order(const RawAttributes& raw, std::vector<ext::MXTensor>* inputs,
                              std::vector<ext::MXTensor>* /*outputs*/,
                              const ext::OpResource& /*resource*/) {
  return guarded([&] {
    Attributes attributes(raw);
    const std::optional<bool> trains = attributes.boolean("trains");
    const bool moves = attributes.boolean("moves").value_or(false);
    Orders& orders = Orders::all();
    const std::lock_guard lock(orders.mutex);
    for (const ext::MXTensor& statistic : *inputs) {
      orders.by_address.erase(statistic.data_ptr);
      if (trains) orders.by_address[statistic.data_ptr] = {*trains, moves};
    }
  });
}

int count_of(const RawAttributes& raw) {
  return static_cast<int>(required("count", Attributes(raw).positive("count")));
}

}  // namespace

std::optional<Learning> learning_of(const void* statistic) {
  Orders& orders = Orders::all();
  const std::lock_guard lock(orders.mutex);
  const auto found = orders.by_address.find(statistic);
  return found != orders.by_address.end() ? std::optional(found->second) : std::nullopt;
}

void register_statistics() {
  using Raw = const RawAttributes&;
  ext::Registry<ext::CustomOp>::get()
      ->add("_core_statistics")
      .setParseAttrs([](Raw raw, int* inputs, int* outputs) {
        *outputs = 1;
        return guarded([&] { *inputs = count_of(raw); });
      })
      .setInferType([](Raw /*raw*/, std::vector<int>* /*inputs*/, std::vector<int>* outputs) {
        return guarded([&] { *outputs = {ext::kFloat32}; });
      })
      .setInferShape([](Raw /*raw*/, RawShapes* /*inputs*/, RawShapes* outputs) {
        return guarded([&] { *outputs = {{1}}; });
      })
      .setMutateInputs([](Raw raw, std::vector<int>* inputs) {
        return guarded([&] {
          inputs->resize(static_cast<std::size_t>(count_of(raw)));
          std::iota(inputs->begin(), inputs->end(), 0);
        });
      })
      .setForward(give_order, "cpu");
}

}  // namespace mxnet::core::extension
