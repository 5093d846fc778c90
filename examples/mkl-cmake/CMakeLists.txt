cmake_minimum_required(VERSION 3.23)
project(solve LANGUAGES CXX)

find_package(MKL REQUIRED)
add_executable(solve solve.cc)
target_link_libraries(solve PRIVATE MKL::MKL)
