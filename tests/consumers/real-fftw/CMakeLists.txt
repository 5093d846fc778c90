cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)
find_package(BLAS REQUIRED)
add_executable(direct main.c transform.c)
target_link_libraries(direct PRIVATE BLAS::BLAS fftw3)

# FFTW is loaded after all of MKL here.
add_library(transform SHARED transform.c)
target_link_libraries(transform PRIVATE fftw3)
add_executable(beneath main.c)
target_link_libraries(beneath PRIVATE BLAS::BLAS transform)
