cmake_minimum_required(VERSION 3.21)
project({{ name }} LANGUAGES CXX)

find_package(MKL REQUIRED)
find_package(dnnl REQUIRED)

add_executable({{ name }} main.cc)
target_link_libraries({{ name }} PRIVATE MKL::MKL DNNL::dnnl)
install(TARGETS {{ name }})
