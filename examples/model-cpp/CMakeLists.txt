cmake_minimum_required(VERSION 3.23)
project(predict LANGUAGES CXX)

find_package(mxnet-core REQUIRED)
add_executable(predict predict.cc)
target_compile_features(predict PRIVATE cxx_std_17)
target_link_libraries(predict PRIVATE mxnet::core)
