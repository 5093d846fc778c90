#pragma once

#include "tiles/loops/elements.h"
#include "tiles/loops/few_rows.h"
#include "tiles/loops/product.h"
#include "tiles/loops/rows.h"
#include "tiles/loops/tap_gradients.h"
#include "tiles/loops/windows.h"
#include "tiles/loops/winograd.h"

namespace mxnet::core::tiles {

template <typename V, typename IntegerWords>
Kernels all_kernels() {
  return {V::kLanes,
          V::kLanes * V::kPanelVectors,

          multiply<V, FloatWords<V>>,
          integer_kernels<V, IntegerWords>(),
          rescale<V>,
          dots<V>,
          picks<V>,
          map<V>,
          widen<V>,
          range<V>,
          scatter<V>,
          transpose<V>,
          gelu<V>,
          softmax<V>,
          depthwise<V>,
          tap_gradients<V>,
          pool<V>,
          weighted_squares<V>,
          {read_patch<V, 2>, write_tile<V, 2>},
          {read_patch<V, 4>, write_tile<V, 4>}};
}

}  // namespace mxnet::core::tiles
