#include "statistics.h"

#include <map>
#include <mutex>
#include <numeric>

#include "bridge.h"

namespace mxnet::core::extension {
namespace {

struct ModeRegistry {
  // Never destroyed: MXNet's workers may still run an operator while the process exits.
  static ModeRegistry& all() {
    static auto* const registry = new ModeRegistry;
    return *registry;
  }

  std::mutex mutex;
  std::map<const void*, BatchNormBackwardMode> by_address;
};

ext::MXReturnValue set_mode(const RawAttributes& raw, std::vector<ext::MXTensor>* inputs,
                            std::vector<ext::MXTensor>* /*outputs*/,
                            const ext::OpResource& /*resource*/) {
  return guarded([&] {
    Attributes attributes(raw);
    const std::optional<bool> trains = attributes.boolean("trains");
    const bool updates_statistics = attributes.boolean("updates").value_or(false);
    ModeRegistry& registry = ModeRegistry::all();
    const std::lock_guard lock(registry.mutex);
    for (const ext::MXTensor& statistic : *inputs) {
      registry.by_address.erase(statistic.data_ptr);
      if (trains) registry.by_address[statistic.data_ptr] = {*trains, updates_statistics};
    }
  });
}

int count_of(const RawAttributes& raw) {
  return static_cast<int>(required("count", Attributes(raw).positive("count")));
}

}  // namespace

std::optional<BatchNormBackwardMode> batch_norm_mode_of(const void* statistic) {
  ModeRegistry& registry = ModeRegistry::all();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.by_address.find(statistic);
  return found != registry.by_address.end() ? std::optional(found->second) : std::nullopt;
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
      .setForward(set_mode, "cpu");
}

}  // namespace mxnet::core::extension
