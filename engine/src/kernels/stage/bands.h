// Depth-first execution of a chain of stages, one band of rows at a time. Each intermediate tensor
// then needs only a few rows, which stay in cache.
#pragma once

#include "kernels/stage/stage.h"

namespace mxnet::core::kernels {

class Bands {
 public:
  using Stages = std::vector<std::shared_ptr<const Stage>>;

  /// Whether the second can read the first's rows, and the value is large enough for that to
  /// matter.
  static bool may_join(const Stage& first, const Stage& second);

  /// Schedules for the calling thread's thread count.
  explicit Bands(Stages stages);

  /// The estimated gain over running the stages one after another. It may be negative.
  Index cycles_saved() const { return saved_; }

  /// Takes each stage's operands as for whole tensors. The intermediate tensors are not accessed.
  void run(const std::vector<Operands>& operands) const;

 private:
  // One run of a stage. It first moves the rows that are still needed to the start of its buffer.
  struct StageRun {
    std::size_t stage;
    Part part;
    Range kept;  ///< Relative to the start of that buffer.
  };

  // All of one thread's work.
  struct Schedule {
    std::vector<StageRun> turns;
    /// The offset in floats of each intermediate buffer, followed by their total size.
    Shape offsets;
    Index cycles = 0;
  };

  Schedule schedule(Range strips, Index band) const;

  Stages stages_;
  std::vector<Schedule> schedules_;
  Index saved_ = 0;
};

}  // namespace mxnet::core::kernels
