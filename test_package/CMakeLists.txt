cmake_minimum_required(VERSION 3.21)
project(smoke LANGUAGES CXX)

find_package(mxnet-core CONFIG REQUIRED)

add_executable(smoke src/kernels.cc src/main.cc src/model.cc src/operators.cc src/training.cc)
target_compile_features(smoke PRIVATE cxx_std_17)
target_link_libraries(smoke PRIVATE mxnet::core mxnet::predict)
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  # For the test's own generic lambdas. The core's headers must do without /permissive-.
  target_compile_options(smoke PRIVATE /Zc:lambda)
endif()

enable_testing()
add_test(NAME smoke COMMAND smoke ${EXPECTED_REPORT})
