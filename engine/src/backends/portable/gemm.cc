#include <algorithm>

#include "backends/numerics.h"
#include "base/parallel.h"

namespace mxnet::core::numerics {

void gemm(Index m, Index n, Index k, Factor a, Factor b, Write write, Product c) {
  const Index a_lead = a.lead(m, k), b_lead = b.lead(k, n);
  const Index a_step = a.transposed ? a_lead : 1;
  for_each_block(m, items_per_task(n * k), [&](Index first, Index rows) {
    for (Index i = first; i < first + rows; ++i) {
      const float* a_row = a.data + (a.transposed ? i : i * a_lead);
      float* c_row = c.data + i * c.lead(n);
      if (write == Write::kReplace) std::fill_n(c_row, n, 0.0F);
      // Either way the inner loop walks b in memory order.
      if (b.transposed) {
        for (Index j = 0; j < n; ++j) {
          double sum = 0;
          for (Index l = 0; l < k; ++l) sum += double{a_row[l * a_step]} * b.data[j * b_lead + l];
          c_row[j] += static_cast<float>(sum);
        }
      } else {
        for (Index l = 0; l < k; ++l) {
          const float scale = a_row[l * a_step];
          for (Index j = 0; j < n; ++j) c_row[j] += scale * b.data[l * b_lead + j];
        }
      }
    }
  });
}

}  // namespace mxnet::core::numerics
