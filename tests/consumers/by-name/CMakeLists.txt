# Ways in which projects name MKL's libraries themselves. MKL is found in another folder.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)
add_subdirectory(found-here)
set(sources ../mkl/program.c ../mkl/domains.c)
include_directories($ENV{MKLROOT}/include/fftw)

add_executable(targets ${sources})
target_link_libraries(targets PRIVATE
  -Wl,--no-as-needed MKL::mkl_intel_lp64 MKL::mkl_gnu_thread MKL::mkl_core gomp m)

find_library(single mkl_rt REQUIRED)
add_executable(single ${sources})
target_include_directories(single PRIVATE $ENV{MKLROOT}/include)
target_link_libraries(single PRIVATE ${single})

add_executable(whole ${sources})
target_link_libraries(whole PRIVATE MKL::MKL)
