cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES CXX)
find_package(MKL CONFIG REQUIRED)

add_executable(program sycl.cc)
target_link_libraries(program PRIVATE MKL::MKL_SYCL::VM)
