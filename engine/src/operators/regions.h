#pragma once

#include "operators/defined.h"

namespace mxnet::core {

/// The attribute `spatial_scale`, from a region's coordinates to those of the data.
class RegionScale {
 public:
  explicit RegionScale(Attributes& attributes);

  /// Throws for a coordinate that is far outside any image, which bounds the sampling loops.
  float operator()(float coordinate) const;

 private:
  float scale_;
};

/// Checks the data and the regions, which have `width` numbers each. Returns how many there are.
Index region_count(Shapes& inputs, Index width);

/// Calls `pool(region's number, its coordinates, its sample, its output)`, with the output zeroed.
/// It skips a region whose sample is negative.
void for_each_region(const Forward& call,
                     const std::function<void(Index, const float*, const float*, float*)>& pool);

}  // namespace mxnet::core
