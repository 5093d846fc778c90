// The bounding-box operators at the end of GluonCV's detectors.
#include "base/parallel.h"
#include "operators/box.h"
#include "operators/catalogue.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

bool is_centred(Attributes& attributes, const char* name, const char* otherwise = "corner") {
  return attributes.choice(name, {"corner", "center"}).value_or(otherwise) == "center";
}

void require_boxes(const char* name, const Shape& shape) {
  if (shape.size() > 1 && shape.back() == 4) return;
  refuse(name + (" has shape " + to_string(shape)) + ", expected (..., boxes, 4)");
}

// Non-maximum suppression. Kept rows come first, by descending score, and the others become -1.
class SuppressOperator final : public Operator {
 public:
  explicit SuppressOperator(Attributes& attributes)
      : most_overlap_(static_cast<float>(attributes.real("overlap_thresh").value_or(0.5))),
        least_score_(static_cast<float>(attributes.real("valid_thresh").value_or(0))),
        top_(attributes.integer("topk").value_or(-1)),
        box_(attributes.integer("coord_start").value_or(2)),
        score_(attributes.integer("score_index").value_or(1)),
        class_(attributes.integer("id_index").value_or(-1)),
        background_(attributes.integer("background_id").value_or(-1)),
        across_classes_(attributes.boolean("force_suppress").value_or(false) || class_ < 0),
        centred_in_(is_centred(attributes, "in_format")),
        centred_out_(is_centred(attributes, "out_format")) {}

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("data", inputs[0], 2, kMostAxes);
    if (std::min(box_, score_) < 0 || std::max({box_ + 3, score_, class_}) >= inputs[0].back()) {
      refuse("coord_start, score_index or id_index is outside data of shape " +
             to_string(inputs[0]));
    }
    return inputs;
  }

  void forward(const Forward& call) const override {
    const ArrayView& data = call.inputs[0];
    if (top_ == 0) return convert(data, call.outputs[0]);
    const Index width = data.shape().back(), rows = data.shape()[data.shape().size() - 2];
    fill(call.outputs[0], -1);
    for_each_block(data.size() / (rows * width), 1, [&](Index sample, Index /*count*/) {
      float* out = call.outputs[0].data() + sample * rows * width;
      for (const float* row : survivors(data.data() + sample * rows * width, rows, width)) {
        std::copy_n(row, width, out);
        // MXNet treats a box with a negative first coordinate as empty, and does not convert it.
        if (centred_in_ != centred_out_ && !(row[box_] < 0)) {
          const Box box = Box::read(row + box_, centred_in_);
          std::copy_n((centred_out_ ? box.centred() : box.corners()).begin(), 4, out + box_);
        }
        out += width;
      }
    });
  }

 private:
  std::vector<const float*> survivors(const float* data, Index rows, Index width) const {
    std::vector<const float*> ranked, kept;
    for (const float* row = data; row < data + rows * width; row += width) {
      const bool background = class_ >= 0 && row[class_] == static_cast<float>(background_);
      if (row[score_] > least_score_ && !background) ranked.push_back(row);
    }
    const auto count = static_cast<std::ptrdiff_t>(ranked.size());
    const auto end = ranked.begin() + (top_ < 0 ? count : std::min<std::ptrdiff_t>(top_, count));
    std::partial_sort(ranked.begin(), end, ranked.end(), [&](const float* a, const float* b) {
      return a[score_] > b[score_] || (a[score_] == b[score_] && a < b);
    });
    std::for_each(ranked.begin(), end, [&](const float* row) {
      const Box box = Box::read(row + box_, centred_in_);
      const auto hides = [&](const float* better) {
        return (across_classes_ || truncated(better[class_]) == truncated(row[class_])) &&
               Box::read(better + box_, centred_in_).overlap(box) > most_overlap_;
      };
      if (std::none_of(kept.begin(), kept.end(), hides)) kept.push_back(row);
    });
    return kept;
  }

  float most_overlap_;
  float least_score_;
  Index top_;
  // Column indices within a row.
  Index box_;
  Index score_;
  Index class_;
  Index background_;
  bool across_classes_;
  bool centred_in_;
  bool centred_out_;
};

class OverlapOperator final : public Operator {
 public:
  explicit OverlapOperator(Attributes& attributes) : centred_(is_centred(attributes, "format")) {}

  std::size_t input_count() const override { return 2; }

  Shapes infer_shapes(Shapes& inputs) const override {
    require_boxes("lhs", inputs[0]);
    require_boxes("rhs", inputs[1]);
    const auto boxes = [](const Shape& shape) { return without(shape, shape.size() - 1); };
    return {joined(boxes(inputs[0]), boxes(inputs[1]))};
  }

  void forward(const Forward& call) const override {
    const float *a = call.inputs[0].data(), *b = call.inputs[1].data();
    const Index width = call.inputs[1].size() / 4;
    float* out = call.outputs[0].data();
    std::vector<Box> others;
    others.reserve(static_cast<std::size_t>(width));
    for (Index j = 0; j < width; ++j) others.push_back(Box::read(b + j * 4, centred_));
    for_each_block(
        call.inputs[0].size() / 4, items_per_task(4 * width), [&](Index first, Index count) {
          for (Index i = first; i < first + count; ++i) {
            simd::fill(width, out + i * width,
                       [own = Box::read(a + i * 4, centred_), other = others.data()](Index j) {
                         return own.overlap(other[j]);
                       });
          }
        });
  }

 private:
  bool centred_;
};

class DecodeOperator final : public Operator {
 public:
  explicit DecodeOperator(Attributes& attributes)
      : most_growth_(static_cast<float>(attributes.real("clip").value_or(-1))),
        centred_(is_centred(attributes, "format", "center")) {
    for (std::size_t i = 0; i < 4; ++i) {
      units_[i] = static_cast<float>(attributes.real("std" + std::to_string(i)).value_or(1));
    }
    if (!(most_growth_ > 0)) most_growth_ = HUGE_VALF;
  }

  std::size_t input_count() const override { return 2; }

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("data", inputs[0], 3, 3);
    require_boxes("data", inputs[0]);
    // MXNet reads only the first sample's anchors.
    require_rank("anchors", inputs[1], 3, 3);
    complete("anchors", inputs[1], {std::max<Index>(1, inputs[1][0]), inputs[0][1], 4});
    return {inputs[0]};
  }

  void forward(const Forward& call) const override {
    const Index anchors = call.inputs[1].shape()[1];
    for_each_block(call.outputs[0].size() / 4, kBlock, [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        const float* d = call.inputs[0].data() + 4 * i;
        const Box box =
            Box::read(call.inputs[1].data() + i % anchors * 4, centred_)
                .moved(d[0] * units_[0], d[1] * units_[1], std::min(d[2] * units_[2], most_growth_),
                       std::min(d[3] * units_[3], most_growth_));
        std::copy_n(box.corners().begin(), 4, call.outputs[0].data() + 4 * i);
      }
    });
  }

 private:
  float most_growth_;
  bool centred_;
  std::array<float, 4> units_{};
};

}  // namespace

void add_boxes(Catalogue& catalogue) {
  catalogue.add<SuppressOperator>("_contrib_box_nms");
  catalogue.add<OverlapOperator>("_contrib_box_iou");
  catalogue.add<DecodeOperator>("_contrib_box_decode");
}

}  // namespace mxnet::core
