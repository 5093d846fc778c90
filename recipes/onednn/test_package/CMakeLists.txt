cmake_minimum_required(VERSION 3.15)
project(onednn_test LANGUAGES C)

find_package(dnnl CONFIG REQUIRED)
add_executable(onednn_test main.c)
target_link_libraries(onednn_test PRIVATE DNNL::dnnl)

string(TOLOWER "${ASKED_PRIMITIVES}" primitives)
set(has_matmul 0)
if(primitives MATCHES "all|matmul")
  set(has_matmul 1)
endif()
set(run_sparse 0)
# SYCL's engine takes no plain pointers.
if(ASKED_SPARSE AND NOT ASKED_GPU STREQUAL "sycl")
  set(run_sparse 1)
endif()
# Without a fork's label.
string(REGEX MATCH "^[0-9]+[.][0-9]+[.][0-9]+" number "${ASKED_VERSION}")
target_compile_definitions(onednn_test PRIVATE
  ASKED_VERSION="${number}" ASKED_MATMUL=${has_matmul}
  ASKED_UKERNEL=$<BOOL:${ASKED_UKERNEL}> ASKED_SPARSE=${run_sparse})
if(ASKED_STAND_IN AND NOT ASKED_SHARED)
  # The toolchain brings its C++ library only to a project that has that language.
  enable_language(CXX)
endif()

enable_testing()
add_test(NAME onednn COMMAND onednn_test)

if(ASKED_GPU STREQUAL "sycl")
  enable_language(CXX)
  add_executable(sycl_test sycl.cc)
  target_compile_features(sycl_test PRIVATE cxx_std_17)
  target_link_libraries(sycl_test PRIVATE DNNL::dnnl)
  add_test(NAME sycl COMMAND sycl_test)
endif()
