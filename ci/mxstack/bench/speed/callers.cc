// Calls one model as a C++ program does, or a C program through MXNet's C API. The benchmark loads
// this library beside the peers, so that all sides take turns in one process.
#include <mxnet/c_predict_api.h>
#include <mxnet_core/model.h>

#include <fstream>
#include <iterator>

namespace {

std::function<void()> opened;

std::string contents(const char* file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

void must(int status) {
  if (status != 0) throw std::runtime_error(MXGetLastError());
}

}  // namespace

extern "C" void open_model(const char* symbol, const char* params, const float* data,
                           const std::uint32_t* shape, int rank) {
  const mxnet::core::Shape extents(shape, shape + rank);
  const std::vector<float> input(data, data + mxnet::core::element_count(extents));
  opened = [=, model = mxnet::core::Model::load(symbol, params)] {
    model.run({{"data", {input, extents}}});
  };
}

extern "C" void open_predictor(const char* symbol, const char* params, const float* data,
                               const std::uint32_t* shape, int rank) {
  const std::string weights = contents(params);
  const char* name = "data";
  const std::uint32_t ends[] = {0, static_cast<std::uint32_t>(rank)};
  PredictorHandle handle = nullptr;
  must(MXPredCreate(contents(symbol).c_str(), weights.data(), static_cast<int>(weights.size()), 1,
                    0, 1, &name, ends, shape, &handle));
  const std::shared_ptr<void> predictor(handle, MXPredFree);
  std::uint32_t *out_shape = nullptr, out_rank = 0;
  must(MXPredGetOutputShape(handle, 0, &out_shape, &out_rank));
  const std::vector<float> input(data, data + mxnet::core::element_count({shape, shape + rank}));
  std::vector<float> output(
      static_cast<std::size_t>(mxnet::core::element_count({out_shape, out_shape + out_rank})));
  opened = [=]() mutable {
    must(MXPredSetInput(predictor.get(), name, input.data(),
                        static_cast<std::uint32_t>(input.size())));
    must(MXPredForward(predictor.get()));
    must(MXPredGetOutput(predictor.get(), 0, output.data(),
                         static_cast<std::uint32_t>(output.size())));
  };
}

extern "C" void call() { opened(); }
