cmake_minimum_required(VERSION 3.15)
project(fftw_test LANGUAGES C)

find_package(FFTW3 3.3 CONFIG REQUIRED)
add_executable(fftw_test main.c)
target_link_libraries(fftw_test PRIVATE FFTW3::fftw3 FFTW3::fftw3f)

enable_testing()
add_test(NAME fftw COMMAND fftw_test)
set_tests_properties(fftw PROPERTIES
  ENVIRONMENT MKL_VERBOSE=1 PASS_REGULAR_EXPRESSION "MKL_VERBOSE FFT.*fftw test passed")
