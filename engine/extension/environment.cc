#include "environment.h"

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>
#include <mutex>
#include <set>

#include "c_api.h"
#include "formats/symbol.h"

namespace mxnet::core::extension {
namespace {

constexpr const char* kCap = "MXNET_EXEC_INPLACE_GRAD_SUM_CAP";
constexpr const char* kNoCap = "2147483647";
constexpr const char* kSumsInPlace =
    "MXNet sums gradients in place. Load the extension before the first backward pass, and leave "
    "MXNET_EXEC_INPLACE_GRAD_SUM_CAP unset.";

bool is_other_than(const char* harmless, const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && std::strcmp(value, harmless) != 0;
}

// Only terms that come from different nodes are added in place.
Symbol sum_of_many_readers() {
  constexpr std::size_t kTerms = 16;
  Symbol symbol;
  symbol.nodes.push_back({"null", "x"});
  SymbolNode sum{"add_n", "sum", {{"num_args", std::to_string(kTerms)}}};
  for (std::size_t i = 1; i <= kTerms; ++i) {
    symbol.nodes.push_back({"sin", "term" + std::to_string(i), {}, {{0}}});
    sum.inputs.push_back({i});
  }
  symbol.heads = {{symbol.nodes.size()}};
  symbol.nodes.push_back(std::move(sum));
  return symbol;
}

using Owned = std::unique_ptr<void, int (*)(void*)>;

// Binds a probe graph without running or waiting, so MXNet's own threads may call it too.
bool sums_gradients_in_place() {
  constexpr int kCpu = 1;
  std::uint32_t one = 1, write = 1;
  void *symbol = nullptr, *array = nullptr, *executor = nullptr;
  const std::string json = to_json(sum_of_many_readers(), /*file=*/true);
  require_success(MXNET_CORE_C_API(MXSymbolCreateFromJSON)(json.c_str(), &symbol));
  const Owned own_symbol(symbol, MXNET_CORE_C_API(MXSymbolFree));
  require_success(MXNET_CORE_C_API(MXNDArrayCreate)(&one, 1, kCpu, 0, 0, &array));
  const Owned own_array(array, MXNET_CORE_C_API(MXNDArrayFree));
  require_success(MXNET_CORE_C_API(MXExecutorBind)(symbol, kCpu, 0, 1, &array, &array, &write, 0,
                                                   nullptr, &executor));
  const Owned own_executor(executor, MXNET_CORE_C_API(MXExecutorFree));
  const char* graph = nullptr;
  require_success(MXNET_CORE_C_API(MXExecutorPrint)(executor, &graph));
  return std::strstr(graph, "_grad_add") != nullptr;
}

}  // namespace

void keep_gradient_sums_out_of_place() { setenv(kCap, kNoCap, /*replace=*/0); }

const char* why_mirroring_breaks_gradients() {
  return is_other_than("0", "MXNET_BACKWARD_DO_MIRROR")
             ? "MXNET_BACKWARD_DO_MIRROR runs nodes twice, and ours would drop other units each "
               "time."
             : nullptr;
}

const char* why_cap_breaks_gradients() {
  return is_other_than(kNoCap, kCap) ? kSumsInPlace : nullptr;
}

const char* why_late_loading_breaks_gradients() {
  static const bool in_place = sums_gradients_in_place();
  return in_place ? kSumsInPlace : nullptr;
}

const char* why_stock_must_train() {
  if (const char* objection = why_mirroring_breaks_gradients()) return objection;
  if (const char* objection = why_cap_breaks_gradients()) return objection;
  return why_late_loading_breaks_gradients();
}

void warn(const std::string& text) {
  static auto* const lock = new std::mutex;
  static auto* const said = new std::set<std::string>;
  const std::lock_guard<std::mutex> held(*lock);
  if (said->insert(text).second) std::cerr << "Warning: mxnet-core " + text + "\n";
}

}  // namespace mxnet::core::extension
