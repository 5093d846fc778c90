cmake_minimum_required(VERSION 3.21)
project(smoke LANGUAGES CXX)

find_package(mxnet-core CONFIG REQUIRED)

add_executable(smoke src/kernels.cc src/main.cc src/model.cc src/operators.cc src/training.cc)
target_compile_features(smoke PRIVATE cxx_std_17)
target_link_libraries(smoke PRIVATE mxnet::core mxnet::predict)

enable_testing()
add_test(NAME smoke COMMAND smoke ${EXPECTED_REPORT})
