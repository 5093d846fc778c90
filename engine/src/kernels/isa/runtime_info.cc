#include "mxnet_core/runtime.h"

#include "base/parallel.h"
#include "kernels/common/microkernels.h"
#include "vendor/layers.h"
#include "vendor/mkl.h"

namespace mxnet::core {

RuntimeInfo runtime_info() {
  return {MXNET_CORE_VERSION,        vendor::mkl_info(),
          layers::onednn_info(),     threading::runtime(),
          threading::thread_count(), simd::name_of(micro::kernels().integers.isa)};
}

std::string to_string(const RuntimeInfo& info) {
  std::string text;
  const auto line = [&](const std::string& key, const std::string& value) {
    text += key + ": " + value + "\n";
  };
  line("mxnet-core", info.version);
  line("isa", info.isa);
  line("mkl", info.mkl ? info.mkl->version : "off");
  line("mkl path", info.mkl ? info.mkl->path : "off");
  line("mkl threads", info.mkl ? std::to_string(info.mkl->threads) : "off");
  line("onednn", info.onednn ? info.onednn->version : "off");
  line("onednn isa", info.onednn ? info.onednn->isa : "off");
  line("onednn threading", info.onednn ? info.onednn->threading : "off");
  line("threading", info.threading);
  line("threads", std::to_string(info.threads));
  return text;
}

}  // namespace mxnet::core
