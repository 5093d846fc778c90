// MXNet's interleaved_matmul operators, on arrays of (position, batch, heads * parts * depth). In
// self-attention the parts are query, key and value. Otherwise the queries are a separate array.
#include "kernels/attention/attention.h"

#include "base/parallel.h"
#include "kernels/gemm/gemm.h"
#include "operators/catalogue.h"
#include "simd/loops.h"

namespace mxnet::core {
namespace {

class InterleavedOperator final : public Operator {
 public:
  InterleavedOperator(Attributes& attributes, bool mixes, bool self)
      : role_{mixes, self, required("heads", attributes.positive("heads"))} {}

  std::size_t input_count() const override { return role_.self && !role_.mixes ? 1 : 2; }
  Role role() const override { return role_; }

  Shapes infer_shapes(Shapes& inputs) const override {
    for (const Shape& input : inputs) require_rank("an input", input, 3, 3);
    const Shape source = role_.mixes ? inputs.front() : inputs.back();
    const Index heads = role_.heads, parts = role_.self ? 3 : 2;
    if (source[2] == 0 || source[2] % (parts * heads) != 0) {
      refuse("the last axis of " + to_string(source) + " is not " + std::to_string(parts) +
             " parts for each of " + std::to_string(heads) + " heads");
    }
    if (role_.mixes) {
      const Index rows = role_.self ? source[0] : inputs[1][1];
      complete("attention", inputs[1], {source[1] * heads, rows, source[0]});
      return {{rows, source[1], source[2] / parts}};
    }
    if (!role_.self) complete("queries", inputs[0], {inputs[0][0], source[1], source[2] / parts});
    return {{source[1] * heads, inputs[0][0], source[0]}};
  }

  void forward(const Forward& call) const override {
    const ArrayView &a = call.inputs.front(), &b = call.inputs.back();
    const ArrayTarget& out = call.outputs[0];
    if (a.size() == 0) return fill(out, 0);
    const Shape& scores = role_.mixes ? b.shape() : out.shape();
    const Index rows = scores[1], columns = scores[2], size = rows * columns;
    const kernels::Heads heads =
        kernels::interleaved(role_.self, role_.heads, (role_.mixes ? a : b).shape());
    for_each_block(scores[0], 1, [&](Index head, Index /*count*/) {
      if (role_.mixes) {
        return kernels::library_gemm(rows, heads.width, columns,
                                     blas::plain(b.data() + head * size),
                                     heads.value.factor(a.data(), head), blas::Write::kReplace,
                                     heads.out.product(out.data(), head));
      }
      float* x = out.data() + head * size;
      kernels::library_gemm(rows, columns, heads.depth, heads.query.factor(a.data(), head),
                            heads.key.factor(b.data(), head), blas::Write::kReplace, x);
      simd::fill(size, x, [x, scale = heads.scale](Index i) { return x[i] * scale; });
    });
  }

 private:
  role::Interleaved role_;
};

}  // namespace

void add_attention(Catalogue& catalogue) {
  catalogue.add<InterleavedOperator>("_contrib_interleaved_matmul_selfatt_qk", false, true);
  catalogue.add<InterleavedOperator>("_contrib_interleaved_matmul_selfatt_valatt", true, true);
  catalogue.add<InterleavedOperator>("_contrib_interleaved_matmul_encdec_qk", false, false);
  catalogue.add<InterleavedOperator>("_contrib_interleaved_matmul_encdec_valatt", true, false);
}

}  // namespace mxnet::core
