#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>

namespace mxnet::core {

void for_each_block(Index size, Index block, const std::function<void(Index, Index)>& body) {
  if (size <= block) {
    if (size > 0) body(0, size);
    return;
  }
  // An exception that leaves an OpenMP region ends the process.
  std::atomic<bool> failed{false};
  std::exception_ptr first_error;
  threading::run((size + block - 1) / block, [&](Index i) {
    try {
      body(i * block, std::min(block, size - i * block));
    } catch (...) {
      if (!failed.exchange(true)) first_error = std::current_exception();
    }
  });
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace mxnet::core
