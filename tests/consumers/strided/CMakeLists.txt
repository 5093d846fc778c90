cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
find_package(dnnl CONFIG REQUIRED)

add_executable(program program.cc)
target_link_libraries(program PRIVATE DNNL::dnnl)
