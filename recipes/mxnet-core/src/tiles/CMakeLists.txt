# One file for each instruction set, of which best_x86_64.cc chooses at run time.
target_sources(engine PRIVATE portable.cc)
if(NOT USE_ARCH STREQUAL "x86_64")
  target_sources(engine PRIVATE best_other.cc)
  return()
endif()

if(MSVC AND CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  set(avx2 /arch:AVX2)
  set(avx512 /arch:AVX512)
  set(avx2_vnni ${avx2})
  set(avx512_vnni ${avx512})
else()
  set(avx2 -mavx2 -mfma)
  # GCC does not align Windows' stack for vectors. Its own headers set off the warnings.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND avx2 $<$<PLATFORM_ID:Windows>:-Wa,-muse-unaligned-vector-move>
      -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
  set(avx512 ${avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl)
  set(avx512_vnni ${avx512} -mavx512vnni)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-mavxvnni KNOWS_AVX_VNNI)
  set(avx2_vnni ${avx2} $<$<BOOL:${KNOWS_AVX_VNNI}>:-mavxvnni>)
endif()

target_sources(engine PRIVATE best_x86_64.cc)
foreach(set IN ITEMS avx2 avx2_vnni avx512 avx512_vnni)
  target_sources(engine PRIVATE ${set}.cc)
  set_source_files_properties(${set}.cc TARGET_DIRECTORY engine PROPERTIES
    COMPILE_OPTIONS "${${set}}")
endforeach()
