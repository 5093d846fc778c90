cmake_minimum_required(VERSION 3.15)
project(openblas_test LANGUAGES C)

find_package(OpenBLAS 0.3 CONFIG REQUIRED)
add_executable(openblas_test main.c)
target_link_libraries(openblas_test PRIVATE OpenBLAS::OpenBLAS)

enable_testing()
add_test(NAME openblas COMMAND openblas_test)
set_tests_properties(openblas PROPERTIES
  ENVIRONMENT MKL_VERBOSE=1 PASS_REGULAR_EXPRESSION "MKL_VERBOSE DGESV.*openblas test passed")
