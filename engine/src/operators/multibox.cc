// The MultiBox operators of MXNet's original SSD: anchors, detections and training targets.
#include <numeric>

#include "base/parallel.h"
#include "operators/box.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

using Floats = std::vector<float>;

// Requires as many values as the default has or, if that has only one, at least one.
Floats read_floats(Attributes& attributes, const char* name, const Floats& otherwise) {
  const auto given = attributes.reals(name);
  if (!given) return otherwise;
  if (otherwise.size() > 1 ? given->size() != otherwise.size() : given->empty()) {
    refuse(name + (" has " + std::to_string(given->size())) + " numbers");
  }
  Floats values;
  for (const double value : *given) values.push_back(static_cast<float>(value));
  return values;
}

float read_float(Attributes& attributes, const char* name, double otherwise) {
  return static_cast<float>(attributes.real(name).value_or(otherwise));
}

Floats read_variances(Attributes& attributes) {
  return read_floats(attributes, "variances", {0.1F, 0.1F, 0.2F, 0.2F});
}

float* write(const Box& box, bool clips, float* out) {
  for (const float bound : box.corners()) *out++ = clips ? std::clamp(bound, 0.0F, 1.0F) : bound;
  return out;
}

class PriorOperator final : public Operator {
 public:
  explicit PriorOperator(Attributes& attributes)
      : sizes_(read_floats(attributes, "sizes", {1})),
        ratios_(read_floats(attributes, "ratios", {1})),
        steps_(read_floats(attributes, "steps", {-1, -1})),
        offsets_(read_floats(attributes, "offsets", {0.5F, 0.5F})),
        clips_(attributes.boolean("clip").value_or(false)) {}

  bool reads(std::size_t /*input*/) const override { return false; }

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("data", inputs[0], 4, kMostAxes);
    const auto kinds = static_cast<Index>(sizes_.size() + ratios_.size() - 1);
    return {{1, element_count({inputs[0][2], inputs[0][3], kinds}), 4}};
  }

  void forward(const Forward& call) const override {
    const Index rows = call.inputs[0].shape()[2], columns = call.inputs[0].shape()[3];
    const auto centre = [&](std::size_t axis, Index place, Index extent) {
      const float step =
          steps_[0] > 0 && steps_[1] > 0 ? steps_[axis] : 1 / static_cast<float>(extent);
      return (static_cast<float>(place) + offsets_[axis]) * step;
    };
    const float aspect = static_cast<float>(rows) / static_cast<float>(columns);
    float* out = call.outputs[0].data();
    for (Index i = 0; i < rows * columns; ++i) {
      const float y = centre(0, i / columns, rows), x = centre(1, i % columns, columns);
      const auto put = [&](float size, float ratio) {
        const float root = std::sqrt(ratio);
        out = write(Box::around(x, y, size * aspect * root, size / root), clips_, out);
      };
      for (const float size : sizes_) put(size, ratios_[0]);
      for (std::size_t k = 1; k < ratios_.size(); ++k) put(sizes_[0], ratios_[k]);
    }
  }

 private:
  Floats sizes_;
  Floats ratios_;
  Floats steps_;
  Floats offsets_;
  bool clips_;
};

// Its rows are (class, score, box). A row that is suppressed keeps its place, with the class -1.
class DetectionOperator final : public Operator {
 public:
  explicit DetectionOperator(Attributes& attributes)
      : least_score_(read_float(attributes, "threshold", 0.01)),
        overlap_(read_float(attributes, "nms_threshold", 0.5)),
        variances_(read_variances(attributes)),
        top_(attributes.integer("nms_topk").value_or(-1)),
        clips_(attributes.boolean("clip").value_or(true)),
        across_classes_(attributes.boolean("force_suppress").value_or(false)) {
    attributes.ignore({"background_id"});  // As in MXNet, the background is always class 0.
  }

  std::size_t input_count() const override { return 3; }
  bool completes() const override { return true; }

  Shapes infer_shapes(Shapes& inputs) const override {
    require_rank("cls_prob", inputs[0], 3, 3);
    const Index batch = inputs[0][0], anchors = inputs[0][2];
    complete("loc_pred", inputs[1], {batch, anchors * 4});
    complete("anchor", inputs[2], {1, anchors, 4});
    return {{batch, anchors, 6}};
  }

  void forward(const Forward& call) const override {
    fill(call.outputs[0], -1);
    for_each_block(call.outputs[0].shape()[0], 1, [&](Index sample, Index /*count*/) {
      std::vector<Row> rows = candidates(call, sample);
      if (overlap_ > 0 && overlap_ <= 1) suppress(rows);
      float* out = call.outputs[0].data() + sample * call.outputs[0].shape()[1] * 6;
      for (const Row& row : rows) out = std::copy(row.begin(), row.end(), out);
    });
  }

 private:
  using Row = std::array<float, 6>;

  std::vector<Row> candidates(const Forward& call, Index sample) const {
    const Index classes = call.inputs[0].shape()[1], anchors = call.inputs[0].shape()[2];
    const float* scores = call.inputs[0].data() + sample * classes * anchors;
    std::vector<Row> rows;
    for (Index i = 0; i < anchors; ++i) {
      Row row{-1, -1};
      for (Index k = 1; k < classes; ++k) {
        if (scores[k * anchors + i] > row[1])
          row = {static_cast<float>(k - 1), scores[k * anchors + i]};
      }
      if (row[0] < 0 || row[1] < least_score_) continue;
      const float *d = call.inputs[1].data() + (sample * anchors + i) * 4, *v = variances_.data();
      const Box anchor = Box::read(call.inputs[2].data() + 4 * i);
      write(anchor.moved(d[0] * v[0], d[1] * v[1], d[2] * v[2], d[3] * v[3]), clips_, &row[2]);
      rows.push_back(row);
    }
    return rows;
  }

  void suppress(std::vector<Row>& rows) const {
    std::vector<Row> best = rows;
    std::stable_sort(best.begin(), best.end(),
                     [](const Row& a, const Row& b) { return a[1] > b[1]; });
    if (top_ > 0) best.resize(std::min(best.size(), static_cast<std::size_t>(top_)));
    for (auto row = best.begin(); row != best.end(); ++row) {
      const auto hides = [&](const Row& better) {
        return better[0] >= 0 && (across_classes_ || better[0] == (*row)[0]) &&
               Box::read(&better[2]).overlap(Box::read(&(*row)[2])) >= overlap_;
      };
      if (std::any_of(best.begin(), row, hides)) (*row)[0] = -1;
    }
    for (Row& row : rows) row[0] = -1;
    std::copy(best.begin(), best.end(), rows.begin());
  }

  float least_score_;
  float overlap_;
  Floats variances_;
  Index top_;
  bool clips_;
  bool across_classes_;
};

// For each anchor: the box regression target, its mask, and the class.
class TargetOperator final : public Operator {
 public:
  explicit TargetOperator(Attributes& attributes)
      : least_overlap_(read_float(attributes, "overlap_threshold", 0.5)),
        ignored_(read_float(attributes, "ignore_label", -1)),
        negatives_(read_float(attributes, "negative_mining_ratio", -1)),
        negative_overlap_(read_float(attributes, "negative_mining_thresh", 0.5)),
        variances_(read_variances(attributes)) {
    attributes.ignore({"minimum_negative_samples"});  // As MXNet does on a CPU.
  }

  std::size_t input_count() const override { return 3; }
  std::size_t output_count() const override { return 3; }

  Shapes infer_shapes(Shapes& inputs) const override {
    for (const Shape& input : inputs) require_rank("an input", input, 3, 3);
    const Index batch = inputs[1][0], anchors = inputs[0][1];
    complete("anchor", inputs[0], {1, anchors, 4});
    complete("label", inputs[1], {batch, inputs[1][1], std::max<Index>(5, inputs[1][2])});
    complete("cls_pred", inputs[2], {batch, std::max<Index>(1, inputs[2][1]), anchors});
    return {{batch, anchors * 4}, {batch, anchors * 4}, {batch, anchors}};
  }

  void forward(const Forward& call) const override {
    fill(call.outputs[0], 0);
    fill(call.outputs[1], 0);
    fill(call.outputs[2], ignored_);
    for_each_block(call.inputs[1].shape()[0], 1,
                   [&](Index sample, Index /*count*/) { assign(call, sample); });
  }

 private:
  struct Match {
    const float* label = nullptr;  ///< Null for an anchor that has no object.
    float overlap = -1;            ///< The largest IoU with any object.
  };

  // Greedy bipartite matching by IoU first. Then any remaining anchor above the threshold is
  // matched too.
  std::vector<Match> match(const ArrayView& anchors,
                           const std::vector<const float*>& labels) const {
    struct Pair {
      float overlap;
      std::size_t anchor;
      std::size_t label;
    };
    std::vector<Match> matches(static_cast<std::size_t>(anchors.size() / 4));
    std::vector<Pair> pairs;
    for (std::size_t i = 0; i < matches.size(); ++i) {
      for (std::size_t k = 0; k < labels.size(); ++k) {
        const float overlap = Box::read(anchors.data() + 4 * i).overlap(Box::read(labels[k] + 1));
        if (overlap > 1e-6F) pairs.push_back({overlap, i, k});
        matches[i].overlap = std::max(matches[i].overlap, overlap);
      }
    }
    std::stable_sort(pairs.begin(), pairs.end(),
                     [](auto a, auto b) { return a.overlap > b.overlap; });
    std::vector<bool> served(labels.size());
    for (const Pair& pair : pairs) {
      if (served[pair.label] || matches[pair.anchor].label != nullptr) continue;
      served[pair.label] = true;
      matches[pair.anchor].label = labels[pair.label];
    }
    for (const Pair& pair : pairs) {
      const bool close = least_overlap_ > 0 && pair.overlap > least_overlap_;
      if (close && matches[pair.anchor].label == nullptr)
        matches[pair.anchor].label = labels[pair.label];
    }
    return matches;
  }

  void assign(const Forward& call, Index sample) const {
    const Index rows = call.inputs[1].shape()[1], width = call.inputs[1].shape()[2];
    std::vector<const float*> labels;
    for (Index i = sample * rows; i < (sample + 1) * rows; ++i) {
      if (call.inputs[1].data()[i * width] == -1) break;
      labels.push_back(call.inputs[1].data() + i * width);
    }
    if (labels.empty()) return;
    const Index anchors = call.outputs[2].shape()[1];
    float* classes = call.outputs[2].data() + sample * anchors;
    // Candidates for hard negative mining, each with its predicted background probability.
    std::vector<std::pair<float, Index>> background;
    Index i = 0, objects = 0;
    for (const Match& one : match(call.inputs[0], labels)) {
      if (one.label != nullptr) {
        const auto from = Box::read(call.inputs[0].data() + 4 * i).centred();
        const auto to = Box::read(one.label + 1).centred();
        float* move = call.outputs[0].data() + (sample * anchors + i) * 4;
        for (std::size_t k = 0; k < 2; ++k) {
          move[k] = (to[k] - from[k]) / from[k + 2] / variances_[k];
          move[k + 2] = std::log(to[k + 2] / from[k + 2]) / variances_[k + 2];
        }
        std::fill_n(call.outputs[1].data() + (sample * anchors + i) * 4, 4, 1.0F);
        classes[i] = one.label[0] + 1;
        ++objects;
      } else if (!(negatives_ > 0)) {
        classes[i] = 0;
      } else if (one.overlap < negative_overlap_) {
        background.emplace_back(first_of_softmax(call.inputs[2], sample, i), i);
      }
      ++i;
    }
    std::sort(background.begin(), background.end());
    const Index wanted = truncated(static_cast<float>(objects) * negatives_);
    for (i = 0; i < std::min(wanted, static_cast<Index>(background.size())); ++i) {
      classes[background.data()[i].second] = 0;
    }
  }

  static float first_of_softmax(const ArrayView& scores, Index sample, Index anchor) {
    const Index classes = scores.shape()[1], anchors = scores.shape()[2];
    const float* x = scores.data() + sample * classes * anchors + anchor;
    float sum = 0;
    for (Index k = 0; k < classes; ++k) sum += std::exp(x[k * anchors] - x[0]);
    return std::isnan(sum) ? 0 : 1 / sum;
  }

  float least_overlap_;
  float ignored_;
  float negatives_;  ///< Negatives per positive anchor.
  float negative_overlap_;
  Floats variances_;
};

}  // namespace

void add_multibox(Catalogue& catalogue) {
  catalogue.add<PriorOperator>("_contrib_MultiBoxPrior");
  catalogue.add<DetectionOperator>("_contrib_MultiBoxDetection");
  catalogue.add<TargetOperator>("_contrib_MultiBoxTarget");
}

}  // namespace mxnet::core
