// Slicing, cropping and splitting.
#include <algorithm>

#include "operators/views.h"

namespace mxnet::core {
namespace {

// Follows Python's slice rules.
class SliceOperator final : public ViewOperator {
 public:
  explicit SliceOperator(Attributes& attributes)
      : begin_(attributes.bounds("begin")),
        end_(attributes.bounds("end")),
        step_(attributes.bounds("step")) {
    if (step_.empty()) step_.resize(begin_.size());
    if (end_.size() != begin_.size() || step_.size() != begin_.size()) {
      refuse("begin, end and step differ in length");
    }
    if (std::count(step_.begin(), step_.end(), 0) != 0) refuse("a step is 0");
  }

 private:
  View view(const Shape& data, const Shape& /*like*/) const override {
    require_rank("data", data, begin_.size(), kMostAxes);
    View result(data);
    for (std::size_t axis = 0; axis < begin_.size(); ++axis) {
      const Index step = step_[axis].value_or(1), extent = data[axis];
      const Index lowest = step > 0 ? 0 : -1, highest = lowest + extent;
      const auto place = [&](const std::optional<Index>& bound, Index otherwise) {
        return bound ? std::clamp(*bound + (*bound < 0 ? extent : 0), lowest, highest) : otherwise;
      };
      const Index first = place(begin_[axis], step > 0 ? lowest : highest);
      const Index last = place(end_[axis], step > 0 ? highest : lowest);
      const Index count = (last - first + step - (step > 0 ? 1 : -1)) / step;
      result.narrow(axis, first, std::max<Index>(0, count), step);
    }
    return result;
  }

  Bounds begin_;
  Bounds end_;
  Bounds step_;
};

void take_range(View& view, std::size_t axis, Index first, Index last) {
  if (first < 0 || first > last || last > view.extents[axis]) {
    refuse(std::to_string(first) + " to " + std::to_string(last) + " is outside axis " +
           std::to_string(axis) + " of " + to_string(view.extents));
  }
  view.narrow(axis, first, last - first);
}

class SliceAxisOperator final : public ViewOperator {
 public:
  explicit SliceAxisOperator(Attributes& attributes)
      : axis_(required("axis", attributes.integer("axis"))),
        begin_(attributes.integer("begin").value_or(0)),
        end_(attributes.integer("end")) {}

 private:
  View view(const Shape& data, const Shape& /*like*/) const override {
    const std::size_t axis = axis_of(axis_, data);
    const auto place = [&](Index bound) { return bound < 0 ? bound + data[axis] : bound; };
    View result(data);
    take_range(result, axis, place(begin_), place(end_.value_or(data[axis])));
    return result;
  }

  Index axis_;
  Index begin_;
  std::optional<Index> end_;
};

class SliceLikeOperator final : public ViewOperator {
 public:
  explicit SliceLikeOperator(Attributes& attributes)
      : axes_(attributes.integers("axes").value_or(Shape())) {}

  std::size_t input_count() const override { return 2; }

 private:
  View view(const Shape& data, const Shape& like) const override {
    if (axes_.empty()) require_rank("shape_like", like, data.size(), data.size());
    View result(data);
    for (const Index given : axes_.empty() ? all_axes(data) : axes_) {
      const std::size_t axis = axis_of(given, data);
      require_rank("shape_like", like, axis + 1, kMostAxes);
      take_range(result, axis, 0, like[axis]);
    }
    return result;
  }

  Shape axes_;
};

class CropOperator final : public ViewOperator {
 public:
  explicit CropOperator(Attributes& attributes)
      : count_(attributes.input_count()),
        offset_(attributes.pair("offset").value_or(Shape{0, 0})),
        size_(attributes.pair("h_w").value_or(Shape{0, 0})),
        centred_(attributes.boolean("center_crop").value_or(false)) {}

  std::size_t input_count() const override { return count_; }

 private:
  View view(const Shape& data, const Shape& like) const override {
    require_rank("data", data, 4, 4);
    require_rank("crop_like", like, 4, 4);
    View result(data);
    for (std::size_t i = 0; i < 2; ++i) {
      const Index size = count_ > 1 ? like[i + 2] : size_[i];
      const Index first = centred_ ? (data[i + 2] - size) / 2 : offset_[i];
      take_range(result, i + 2, first, first + size);
    }
    return result;
  }

  std::size_t count_;
  Shape offset_;
  Shape size_;
  bool centred_;
};

// SliceChannel, whose parts are equal, and _split_v2, which may be told where each one starts.
class SplitOperator final : public TypeKeeping {
 public:
  SplitOperator(Attributes& attributes, bool equal)
      : equal_(equal),
        axis_(attributes.integer("axis").value_or(1)),
        squeezes_(attributes.boolean("squeeze_axis").value_or(false)),
        numpy_shapes_(attributes.numpy_shapes()) {
    if (equal) {
      sections_ = required("num_outputs", attributes.positive("num_outputs"));
      return;
    }
    sections_ = attributes.integer("sections").value_or(0);
    starts_ = attributes.integers("indices").value_or(Shape());
    if (sections_ <= 0 && starts_.empty()) refuse("neither sections nor indices is given");
  }

  std::size_t output_count() const override {
    return sections_ > 0 ? static_cast<std::size_t>(sections_) : starts_.size();
  }

  Shapes infer_shapes(Shapes& inputs) const override {
    const std::size_t axis = axis_of(axis_, inputs[0]);
    if (equal_ && inputs[0][axis] % sections_ != 0) {
      refuse("num_outputs does not divide axis " + std::to_string(axis) + " of " +
             to_string(inputs[0]));
    }
    Shapes parts;
    for (std::size_t i = 0; i < output_count(); ++i) {
      const Shape part = view(inputs[0], i).extents;
      if (squeezes_ && part[axis] != 1) refuse("squeeze_axis is for parts of extent 1");
      parts.push_back(squeezes_ ? with_an_axis(without(part, axis), numpy_shapes_) : part);
    }
    return parts;
  }

  std::optional<View> view_of(const Shapes& inputs, std::size_t output) const override {
    return view(inputs[0], output);
  }

  void forward(const Forward& call) const override {
    for (std::size_t i = 0; i < call.outputs.size(); ++i) {
      view(call.inputs[0].shape(), i).copy(call.inputs[0], call.outputs[i]);
    }
  }

 private:
  View view(const Shape& data, std::size_t part) const {
    const std::size_t axis = axis_of(axis_, data);
    const Index extent = data[axis];
    const auto start = [&](std::size_t i) {
      if (sections_ <= 0) return i < starts_.size() ? std::min(starts_[i], extent) : extent;
      const auto before = static_cast<Index>(i);
      return before * (extent / sections_) + std::min(before, extent % sections_);
    };
    View result(data);
    take_range(result, axis, start(part), start(part + 1));
    return result;
  }

  bool equal_;
  Index axis_;
  bool squeezes_;
  bool numpy_shapes_;
  Index sections_ = 0;
  Shape starts_;
};

}  // namespace

void add_slicing(Catalogue& catalogue) {
  catalogue.add<SliceOperator>("slice");
  catalogue.add<SliceAxisOperator>("slice_axis");
  catalogue.add<SliceLikeOperator>("slice_like");
  catalogue.add<CropOperator>("Crop");
  catalogue.add<SplitOperator>({"SliceChannel", "split"}, true);
  catalogue.add<SplitOperator>({"_split_v2", "_npi_hsplit", "_npi_dsplit"}, false);
}

}  // namespace mxnet::core
