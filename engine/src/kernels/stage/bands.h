// Stages of which each reads the one before, run a band of rows at a time. The values between them
// are then a few rows long, and stay in the cache.
#pragma once

#include "kernels/stage/stage.h"

namespace mxnet::core::kernels {

class Bands {
 public:
  using Stages = std::vector<std::shared_ptr<const Stage>>;

  /// Whether the second can read the first's rows, and the value is large enough for that to
  /// matter.
  static bool may_join(const Stage& first, const Stage& second);

  /// For the calling thread's number of threads.
  explicit Bands(Stages stages);

  /// An estimate, against running the stages in turn. It may be negative.
  Index cycles_saved() const { return saved_; }

  /// Each stage's, as if the values between them were whole. Those are not touched.
  void run(const std::vector<Operands>& operands) const;

 private:
  // A stage's turn. Its earlier rows that are still needed first move to the start of its memory.
  struct Turn {
    std::size_t stage;
    Part part;
    Range kept;  ///< Counted from the start of that memory.
  };

  // All of one thread's work.
  struct Schedule {
    std::vector<Turn> turns;
    /// Where each stage but the last has its rows, in floats, and then where those end.
    Shape offsets;
    Index cycles = 0;
  };

  Schedule schedule(Range strips, Index band) const;

  Stages stages_;
  std::vector<Schedule> schedules_;
  Index saved_ = 0;
};

}  // namespace mxnet::core::kernels
