cmake_minimum_required(VERSION 3.15)
project(mkl_test LANGUAGES C)

find_package(MKL CONFIG REQUIRED)
add_executable(mkl_test main.c domains.c)
target_link_libraries(mkl_test PRIVATE MKL::MKL)
if(DEFINED ASKED_FFTW AND NOT ASKED_FFTW)
  target_compile_definitions(mkl_test PRIVATE WITHOUT_FFTW)
endif()

enable_testing()
add_test(NAME mkl COMMAND mkl_test)
# MKL's own log of a call says which interface and threading layer served it.
set(layer "${ASKED_THREADING}")
if(NOT layer STREQUAL "sequential")
  set(layer "${layer}_thread")
endif()
# MKL calls itself 2026.2, 2025 Update 3, 2024.0 Update 2, or for an update of 0 just 2025.
string(REGEX REPLACE "^([0-9]+)[.]([0-9]+).*" "\\1([.]|([.]0)? Update )\\2 " release "${ASKED_VERSION}")
if(ASKED_VERSION MATCHES "^([0-9]+)[.]0[.]")
  set(release "${CMAKE_MATCH_1}([.]0)? (Patch|Product)")
endif()
set(header "oneMKL ${release}[^\n]* (cdecl|${ASKED_INTERFACE}) ${layer}")
set_tests_properties(mkl PROPERTIES
  ENVIRONMENT MKL_VERBOSE=1
  PASS_REGULAR_EXPRESSION "${header}.*interface: ${ASKED_INTERFACE}.*mkl test passed")

if(ASKED_MPI MATCHES "mpi$")
  find_package(MPI REQUIRED)
  add_executable(cluster_test cluster.c)
  target_link_libraries(cluster_test PRIVATE MKL::MKL_SCALAPACK MKL::MKL_CDFT)
  include(../../../common/two-ranks.cmake)
  add_two_rank_test(cluster_test "cluster test passed")
endif()

if(ASKED_SYCL)
  enable_language(CXX)
  add_executable(sycl_test sycl.cc)
  target_link_libraries(sycl_test PRIVATE MKL::MKL_SYCL)
  add_test(NAME sycl COMMAND sycl_test)
endif()
