cmake_minimum_required(VERSION 3.20)
project(sycl_test LANGUAGES CXX)

find_package(intel-sycl-rt CONFIG REQUIRED)
add_executable(sycl_test sycl.cc)
target_compile_features(sycl_test PRIVATE cxx_std_17)
target_link_libraries(sycl_test PRIVATE intel-sycl-rt::intel-sycl-rt)
if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  target_compile_options(sycl_test PRIVATE -fsycl)
  target_link_options(sycl_test PRIVATE -fsycl)
endif()

enable_testing()
add_test(NAME sycl COMMAND sycl_test)
