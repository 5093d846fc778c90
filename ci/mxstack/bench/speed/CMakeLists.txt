cmake_minimum_required(VERSION 3.21)
project(speed LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
# No RPATH, so that LD_LIBRARY_PATH alone selects the library under test.
set(CMAKE_SKIP_RPATH ON)

add_executable(speed ${LIBRARY}.cc)
if(LIBRARY STREQUAL "mkl")
  find_package(MKL CONFIG REQUIRED)
  target_link_libraries(speed PRIVATE MKL::MKL)
else()
  find_package(dnnl CONFIG REQUIRED)
  target_link_libraries(speed PRIVATE DNNL::dnnl)
endif()
