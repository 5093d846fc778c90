cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
find_package(mxnet-core CONFIG REQUIRED)

add_executable(program program.cc)
target_compile_features(program PRIVATE cxx_std_17)
target_link_libraries(program PRIVATE mxnet::core)

enable_testing()
add_test(NAME program COMMAND program)
