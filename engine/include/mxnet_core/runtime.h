// What this process really runs on, as the loaded libraries report it.
#pragma once

#include <optional>
#include <string>

#include "mxnet_core/export.h"

namespace mxnet::core {

struct MklInfo {
  std::string version;
  std::string path;  ///< MKL's description of the processors that its code path targets.
  int threads = 1;
};

struct OneDnnInfo {
  std::string version;
  std::string isa;        ///< The highest instruction set in use, such as "avx2" or "sve_256".
  std::string threading;  ///< "sequential", "openmp", "tbb" or "threadpool".
};

struct RuntimeInfo {
  std::string version;
  std::optional<MklInfo> mkl;
  std::optional<OneDnnInfo> onednn;
  std::string threading;  ///< A value of the package's `threading` option.
  int threads = 1;
  /// The instruction set of the core's own kernels: "portable", "neon", "neon_dot", "avx2",
  /// "avx2_vnni", "avx512", "avx512_vnni", "avx512_bf16" or "amx".
  std::string isa = {};
};

MXNET_CORE_API RuntimeInfo runtime_info();

/// One `key: value` line for each fact, with the value `off` for an absent library.
MXNET_CORE_API std::string to_string(const RuntimeInfo& info);

}  // namespace mxnet::core
