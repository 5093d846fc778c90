# Conan decides; this file obeys. It has no defaults and detects nothing, so that what was asked
# for is what gets built.
cmake_minimum_required(VERSION 3.21)
project(mxnet_core LANGUAGES CXX)

foreach(name IN ITEMS USE_MKLDNN USE_BLAS USE_OPENMP USE_THREADING USE_EXTENSION
                      OPENMP_COMPILE_OPTIONS OPENMP_LINK_OPTIONS
                      MXNET_LIB_API_SOURCE MXNET_CORE_VERSION)
  if(NOT DEFINED ${name})
    list(APPEND missing ${name})
  endif()
endforeach()
if(missing)
  list(JOIN missing ", " missing)
  message(FATAL_ERROR
    " Not set: ${missing}.\n"
    " mxnet-core has no defaults. Configure it with Conan's toolchain: run `conan install .` at\n"
    " the top of the repository, then `conan build .` or one of the presets that it wrote.")
endif()

function(require_one_of name)
  if(NOT "${${name}}" IN_LIST ARGN)
    list(JOIN ARGN ", " choices)
    message(FATAL_ERROR " ${name} is '${${name}}', expected one of: ${choices}.")
  endif()
endfunction()

require_one_of(USE_BLAS mkl none)
if(USE_OPENMP)
  require_one_of(USE_THREADING gnu intel llvm msvc)
else()
  require_one_of(USE_THREADING sequential tbb)
endif()

find_package(mxnet-headers CONFIG REQUIRED)

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  set(CMAKE_INSTALL_RPATH "$ORIGIN")
  # RPATH, unlike RUNPATH, also serves what Intel's libraries need, and they have neither.
  add_link_options(LINKER:--disable-new-dtags)
endif()
if(MSVC)
  add_compile_options(/bigobj /W3)
else()
  # Nothing reads errno or the floating-point flags, and keeping them stops loops from vectorising.
  # Vectors are passed only between inlined functions, so their calling convention is of no matter.
  add_compile_options(-Wall -Wextra -Wno-psabi -fno-math-errno -fno-trapping-math)
endif()

# Compiled once, for both the library and the extension.
add_library(kernels OBJECT
  src/activation.cc
  src/batch_norm.cc
  src/binary.cc
  src/buffers.cc
  src/checks.cc
  src/convolution.cc
  src/deconvolution.cc
  src/dot.cc
  src/dropout.cc
  src/fully_connected.cc
  src/layer_norm.cc
  src/lrn.cc
  src/parallel.cc
  src/philox.cc
  src/pooling.cc
  src/rearrange.cc
  src/rnn.cc
  src/rnn_sweep.cc
  src/runtime.cc
  src/sliding.cc
  src/softmax.cc
  src/strided.cc
  src/unary.cc
  src/weighted.cc)
target_compile_features(kernels PUBLIC cxx_std_17)
target_include_directories(kernels PUBLIC include PRIVATE src)
target_link_libraries(kernels PUBLIC mxnet::headers)
if(BUILD_SHARED_LIBS)
  target_compile_definitions(kernels PRIVATE MXNET_CORE_BUILDING)
else()
  target_compile_definitions(kernels PUBLIC MXNET_CORE_STATIC)
endif()
if(BUILD_SHARED_LIBS OR USE_EXTENSION)
  set_target_properties(kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()
set_source_files_properties(src/runtime.cc PROPERTIES
  COMPILE_DEFINITIONS "MXNET_CORE_VERSION=\"${MXNET_CORE_VERSION}\"")
set_source_files_properties(src/unary.cc PROPERTIES
  COMPILE_DEFINITIONS "MXNET_CORE_USE_MKL=$<STREQUAL:${USE_BLAS},mkl>")

# src/layers.h
if(USE_MKLDNN)
  find_package(dnnl CONFIG REQUIRED)
  target_link_libraries(kernels PUBLIC DNNL::dnnl)
  target_sources(kernels PRIVATE src/onednn/call.cc src/onednn/gemm.cc)
  set(layers src/onednn)
else()
  set(layers src/gemm)
endif()
target_sources(kernels PRIVATE
  ${layers}/convolution.cc ${layers}/fully_connected.cc ${layers}/info.cc)

# src/numerics.h
if(USE_BLAS STREQUAL "mkl")
  find_package(MKL CONFIG REQUIRED)
  target_link_libraries(kernels PUBLIC MKL::MKL)
  set(numerics src/mkl)
else()
  set(numerics src/portable)
endif()
target_sources(kernels PRIVATE
  ${numerics}/gemm.cc ${numerics}/info.cc ${numerics}/vector_math.cc)

# src/parallel.h
if(USE_OPENMP)
  target_sources(kernels PRIVATE
    src/threading/openmp.cc
    src/threading/openmp_library_$<IF:$<PLATFORM_ID:Windows>,windows,posix>.cc)
  # On this file alone: elsewhere the options would wake the OpenMP loops inside mshadow.
  set_source_files_properties(src/threading/openmp.cc PROPERTIES
    COMPILE_OPTIONS "${OPENMP_COMPILE_OPTIONS}"
    COMPILE_DEFINITIONS "MXNET_CORE_THREADING=\"${USE_THREADING}\"")
  # As libraries, so that a flag such as -lgomp comes after the objects that need it.
  if(MSVC)
    target_link_options(kernels INTERFACE ${OPENMP_LINK_OPTIONS})
  else()
    target_link_libraries(kernels INTERFACE ${OPENMP_LINK_OPTIONS} ${CMAKE_DL_LIBS})
  endif()
  if(USE_THREADING STREQUAL "intel")
    find_package(intel-openmp CONFIG REQUIRED)
    target_link_libraries(kernels PUBLIC intel-openmp::intel-openmp)
  endif()
elseif(USE_THREADING STREQUAL "tbb")
  find_package(TBB CONFIG REQUIRED)
  target_link_libraries(kernels PUBLIC TBB::tbb)
  target_sources(kernels PRIVATE src/threading/tbb.cc)
else()
  target_sources(kernels PRIVATE src/threading/sequential.cc)
endif()

add_library(mxnet_core)
target_link_libraries(mxnet_core PRIVATE kernels)

install(TARGETS mxnet_core RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(DIRECTORY include/mxnet_core DESTINATION include)

if(USE_EXTENSION)
  add_subdirectory(extension)
endif()
