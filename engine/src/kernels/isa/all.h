#pragma once

#include "kernels/common/micro_hash.h"
#include "kernels/conv/micro_depthwise.h"
#include "kernels/conv/micro_tap_gradients.h"
#include "kernels/conv/micro_winograd.h"
#include "kernels/eltwise/micro_elements.h"
#include "kernels/eltwise/micro_philox.h"
#include "kernels/gemm/micro_few_rows.h"
#include "kernels/gemm/micro_product.h"
#include "kernels/layout/micro_transpose.h"
#include "kernels/norm/micro_rows.h"
#include "kernels/pool/micro_pool.h"

namespace mxnet::core::micro {

template <typename V, typename IntegerWords>
Kernels all_kernels() {
  return {V::kLanes,
          V::kLanes * V::kPanelVectors,

          multiply<V, FloatWords<V>>,
          integer_kernels<V, IntegerWords>(),
          rescale<V>,
          dot_products<V>,
          sparse_gemv_rows<V>,
          map<V>,
          chain<V>,
          widen<V>,
          range<V>,
          mean_variance<V>,
          transpose<V>,
          exponentials<V>,
          gelu<V>,
          sigmoid<V>,
          hyperbolic_tangent<V>,
          elu<V>,
          softplus<V>,
          softmax<V>,
          depthwise<V>,
          tap_gradients<V>,
          pool<V>,
          pool_plane<V>,
          weighted_squares<V>,
          {read_patch<V, 2>, write_tile<V, 2>},
          {read_patch<V, 4>, write_tile<V, 4>},
          philox,
          hash<V>};
}

}  // namespace mxnet::core::micro
