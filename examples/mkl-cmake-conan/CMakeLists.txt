cmake_minimum_required(VERSION 3.24)
project(dot LANGUAGES C)

find_package(MKL REQUIRED)
add_executable(dot dot.c)
target_link_libraries(dot PRIVATE MKL::MKL)
