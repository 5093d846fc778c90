# The glue: the small objects and libraries that we add to Intel's files. They include no system
# header and link no C library, so one build works with every compiler and runtime of a system.
cmake_minimum_required(VERSION 3.15)
# Skip CMake's trial build. Nothing here needs its results, and it takes longer than ours.
set(CMAKE_C_COMPILER_FORCED ON)
project(mkl_glue LANGUAGES C)

string(TOUPPER "${MKL_INTERFACE}" interface)
string(TOUPPER "${MKL_THREADING}" threading)
add_compile_definitions(GLUE=mkl_glue_${MKL_INTERFACE} THREADING_${threading} THREADING_LAYER=${threading})
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

if(WIN32)
  if(MSVC)
    add_compile_options(/Zl /GS-)
    set(CMAKE_C_FLAGS_DEBUG "")
  endif()
  add_library(mkl_glue STATIC select.c)
  target_compile_definitions(mkl_glue PRIVATE INTERFACE_LAYER=${interface})
  install(TARGETS mkl_glue ARCHIVE DESTINATION lib)
  return()
endif()

add_compile_options(-g0 -fno-lto -fno-sanitize=all -fno-stack-protector)

# A shared library that finds Intel's beside itself. The remaining arguments are its sources.
set(CMAKE_SHARED_LINKER_FLAGS "-nostdlib -Wl,-z,noexecstack")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)
function(library name suffix)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES SUFFIX ${suffix})
  install(FILES $<TARGET_FILE:${name}> DESTINATION lib)
endfunction()

# libmkl_rt.so selects the package's threading layer, whether it is linked or opened with dlopen. It
# is an ELF filter: it has Intel's names for the linker, and the loader takes them from Intel's file.
# It takes longer than all the other targets together, so it comes first.
file(GLOB single RELATIVE "${MKL_STAGE}/lib" "${MKL_STAGE}/lib/libmkl_rt.so.*")
if(MKL_RT)
  library(mkl_rt .so select.c filter.c)
  target_include_directories(mkl_rt PRIVATE "${MKL_STAGE}/glue")
  target_link_options(mkl_rt PRIVATE "LINKER:-F,${single}" LINKER:--strip-all)
  target_link_libraries(mkl_rt PRIVATE -Wl,--no-as-needed "${MKL_STAGE}/lib/${single}" m dl)
endif()

# An object for the linker scripts. The remaining arguments are its macros.
function(object name source)
  add_library(${name} OBJECT ${source})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  install(FILES $<TARGET_OBJECTS:${name}> DESTINATION lib RENAME ${name}.o)
endfunction()

if(MKL_LINK STREQUAL "static")
  object(mkl_glue anchor.c)
elseif(MKL_LINK STREQUAL "dynamic")
  object(mkl_glue anchor.c LAYERS INTERFACE_LAYER=${interface})
  if(MKL_GF)
    object(mkl_glue_gf anchor.c GFORTRAN)
  endif()
  if(MKL_CLUSTER)
    object(mkl_glue_cluster anchor.c CLUSTER)
  endif()
else()
  object(mkl_glue select.c INTERFACE_LAYER=${interface})
  if(MKL_GF)
    object(mkl_glue_gf select.c INTERFACE_LAYER=${interface} GFORTRAN)
    if(MKL_RELEASE VERSION_LESS 2025.1)
      target_compile_definitions(mkl_glue_gf PRIVATE MISALIGNS)
    endif()
    object(mkl_glue_stop anchor.c NOT_AS_ASKED)
  endif()
endif()
if(MKL_SYCL)
  object(mkl_glue_sycl sycl.c INTERFACE_LAYER=${interface} SINGLE_LIBRARY="${single}")
endif()
if(MKL_GF AND NOT MKL_LINK STREQUAL "static")
  object(mkl_glue_beneath anchor.c BENEATH)
endif()

# For releases that have gfortran's layer only as an archive, build a shared one. It takes only the
# functions that differ from Intel's layer; the rest of the archive cannot use the shared kernels.
set(gf mkl_gf_${MKL_INTERFACE})
if(EXISTS "${MKL_STAGE}/glue/lib${gf}.a")
  file(GLOB intel "${MKL_STAGE}/lib/libmkl_intel_${MKL_INTERFACE}.so.*")
  get_filename_component(suffix "${intel}" EXT)
  file(WRITE "${CMAKE_BINARY_DIR}/empty.c" "")
  library(${gf} ${suffix} "${CMAKE_BINARY_DIR}/empty.c")
  foreach(name dotc dotu dotci dotui ladiv)
    target_link_options(${gf} PRIVATE LINKER:--undefined=c${name}_,--undefined=z${name}_)
  endforeach()
  target_link_libraries(${gf} PRIVATE "${MKL_STAGE}/glue/lib${gf}.a")
  if(MKL_RT)
    # libmkl_rt looks up every function through this library, so it must load Intel's layer.
    target_link_libraries(${gf} PRIVATE -Wl,--no-as-needed "${intel}")
  endif()
endif()

# With fftw=False the recipe lists the other functions of each interface layer.
file(GLOB lists "${MKL_STAGE}/glue/*.inc")
foreach(list IN LISTS lists)
  string(REGEX MATCH "lib(mkl_[a-z0-9_]+)([.]so[.][0-9]+)[.]inc$" _ "${list}")
  set(name ${CMAKE_MATCH_1})
  set(suffix ${CMAKE_MATCH_2})
  library(${name}_nofftw .so forward.c)
  target_include_directories(${name}_nofftw PRIVATE "${MKL_STAGE}/glue")
  string(REGEX REPLACE "^(gnu|intel|tbb)$" "\\1_thread" thread ${MKL_THREADING})
  target_compile_definitions(${name}_nofftw PRIVATE
    LAYER="lib${name}${suffix}" FUNCTIONS="lib${name}${suffix}.inc"
    THREAD="libmkl_${thread}${suffix}" CORE="libmkl_core${suffix}")
endforeach()
