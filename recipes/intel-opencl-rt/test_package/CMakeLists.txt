cmake_minimum_required(VERSION 3.15)
project(opencl_test LANGUAGES C)

find_package(intel-opencl-rt CONFIG REQUIRED)
add_executable(opencl_test main.c)
target_link_libraries(opencl_test PRIVATE intel-opencl-rt::intel-opencl-rt)

enable_testing()
add_test(NAME opencl COMMAND opencl_test)
