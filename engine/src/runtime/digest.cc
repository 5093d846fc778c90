#include "runtime/digest.h"

#include "base/parallel.h"
#include "kernels/common/microkernels.h"

namespace mxnet::core {

std::uint64_t digest_of(const float* data, Index count) {
  constexpr Index kTask = 16 * kBlock;
  const auto hash = micro::kernels().hash;
  const Index tasks = count / kTask + 1;
  std::vector<std::uint64_t> parts(static_cast<std::size_t>(tasks));
  for_each_block(count, kTask, [&](Index first, Index size) {
    parts.data()[first / kTask] = hash(data + first, size * Index{sizeof(float)});
  });
  return hash(parts.data(), tasks * Index{sizeof(std::uint64_t)});
}

}  // namespace mxnet::core
