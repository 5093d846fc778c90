// runtime_info() for Python. An extension may export nothing else, so it is an operator.
#include <algorithm>

#include "mxnet_core/runtime.h"
#include "operators/catalogue.h"

namespace mxnet::core {
namespace {

// The output is the report's character codes, padded with zeros. MXNet requires a dummy input.
class ReportOperator final : public Operator {
 public:
  explicit ReportOperator(Attributes& /*attributes*/) {}

  Shapes infer_shapes(Shapes& /*inputs*/) const override { return {{kLength}}; }

  void forward(const Forward& call) const override {
    std::string text = to_string(runtime_info());
    text.resize(static_cast<std::size_t>(call.outputs[0].size()));
    std::copy(text.begin(), text.end(), call.outputs[0].data());
  }

  void backward(const Backward& /*call*/) const override { refuse("runtime_info has no gradient"); }

 private:
  static constexpr Index kLength = 1024;
};

}  // namespace

void add_report(Catalogue& catalogue) { catalogue.add<ReportOperator>("runtime_info"); }

}  // namespace mxnet::core
