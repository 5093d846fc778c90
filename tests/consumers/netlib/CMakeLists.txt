# Netlib's projects build their BLAS and ScaLAPACK testers only for their own libraries. This gives
# those folders MKL under the names that they link.
cmake_minimum_required(VERSION 3.22)
project(testers LANGUAGES C Fortran)
enable_testing()

if(EXISTS "${SOURCE}/BLAS/TESTING")
  find_package(BLAS REQUIRED)
  set(BLASLIB BLAS::BLAS)
  add_subdirectory("${SOURCE}/BLAS/TESTING" TESTING)
else()
  find_package(MPI REQUIRED)
  find_package(MKL CONFIG REQUIRED)
  add_library(scalapack INTERFACE)
  target_link_libraries(scalapack INTERFACE MKL::MKL_SCALAPACK)
  set(SCALAPACK_BINARY_DIR "${CMAKE_BINARY_DIR}")
  add_subdirectory("${SOURCE}/TESTING" TESTING)
endif()
