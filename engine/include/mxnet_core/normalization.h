// BatchNorm, LayerNorm and LRN. gamma, beta and the moments have one value for each index of
// `axis`.
#pragma once

#include <optional>

#include "mxnet_core/tensor.h"

namespace mxnet::core {

struct NormGradients {
  Output data;
  Output gamma;
  Output beta;
};

struct BatchNormParam {
  Index axis = 1;
  double eps = 1e-3;
  bool fix_gamma = true;  ///< gamma counts as 1, and its gradient is 0.
};

struct Moments {
  Input mean;
  Input variance;
};

/// The batch's own mean and biased variance, which training normalises with.
MXNET_CORE_API void batch_moments(const BatchNormParam& param, const Input& data,
                                  const Output& mean, const Output& variance);

MXNET_CORE_API void batch_norm_forward(const BatchNormParam& param, const Input& data,
                                       const Input& gamma, const Input& beta,
                                       const Moments& moments, const Output& out);

/// `of_batch` says that the moments came from batch_moments, and so depend on the data.
MXNET_CORE_API void batch_norm_backward(const BatchNormParam& param, const Input& grad_out,
                                        const Input& data, const Input& gamma,
                                        const Moments& moments, bool of_batch,
                                        const NormGradients& grads);

struct LayerNormParam {
  Index axis = -1;
  double eps = 1e-5;
};

/// `mean` and `deviation` have the shape of the data, with 1 for the axis.
MXNET_CORE_API void layer_norm_forward(const LayerNormParam& param, const Input& data,
                                       const Input& gamma, const Input& beta, const Output& out,
                                       const std::optional<Output>& mean = std::nullopt,
                                       const std::optional<Output>& deviation = std::nullopt);

MXNET_CORE_API void layer_norm_backward(const LayerNormParam& param, const Input& grad_out,
                                        const Input& data, const Input& gamma,
                                        const NormGradients& grads);

/// out = data * (knorm + alpha * the mean square of `size` neighbours on axis 1) ^ -beta.
struct LrnParam {
  Index size = 5;  ///< Odd.
  double alpha = 1e-4;
  double beta = 0.75;
  double knorm = 2;
};

MXNET_CORE_API void lrn_forward(const LrnParam& param, const Input& data, const Output& out);

MXNET_CORE_API void lrn_backward(const LrnParam& param, const Input& grad_out, const Input& data,
                                 const Output& grad_data);

}  // namespace mxnet::core
