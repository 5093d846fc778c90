# What we add to Intel's files. It includes no system header and links no C library, so it suits
# every compiler and runtime of its system.
cmake_minimum_required(VERSION 3.15)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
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
  endif()
endif()
if(MKL_RT)
  object(mkl_glue_rt select.c)
endif()

# A shared library that finds Intel's beside itself. The remaining arguments are its sources.
set(CMAKE_SHARED_LINKER_FLAGS "-nostdlib -Wl,-z,noexecstack")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)
function(library name suffix)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES SUFFIX ${suffix})
  install(FILES $<TARGET_FILE:${name}> DESTINATION lib)
endfunction()

# Where Intel published gfortran's layer only as an archive. That differs from the other interface
# layer in these functions alone, and the rest of it cannot run on the shared kernels.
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
    # The single library looks every function up through this one.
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
