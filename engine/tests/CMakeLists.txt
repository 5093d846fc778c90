# The engine's native tests. They use only the public headers, so they build both within the engine
# (-DBUILD_TESTING=ON) and, as a project of their own, on any installed package of it.
cmake_minimum_required(VERSION 3.21)
project(engine_tests LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(mxnet-core CONFIG REQUIRED)
  enable_testing()
endif()
# One header, which serves a cross build too.
find_path(DOCTEST_FOLDER doctest.h PATHS /usr/include PATH_SUFFIXES doctest
  NO_CMAKE_FIND_ROOT_PATH REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc kernels/*.cc)
add_executable(engine_tests ${sources})
target_compile_features(engine_tests PRIVATE cxx_std_17)
target_include_directories(engine_tests PRIVATE .)
target_include_directories(engine_tests SYSTEM PRIVATE "${DOCTEST_FOLDER}")
target_compile_definitions(engine_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(engine_tests PRIVATE mxnet::core)
if(NOT MSVC)
  # Optimising further would take longer than the tests run.
  target_compile_options(engine_tests PRIVATE -O1)
endif()

foreach(suite IN ITEMS formats passes)
  add_test(NAME ${suite} COMMAND engine_tests --test-suite=${suite})
endforeach()

# The kernels run once for each instruction set, under the ONEDNN_MAX_CPU_ISA that selects it. CTest
# reports those that the processor lacks as skipped.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(isas portable avx2 avx2_vnni avx512 avx512_vnni avx512_bf16 amx)
  set(limits SSE41 AVX2 AVX2_VNNI AVX512_CORE AVX512_CORE_VNNI AVX512_CORE_BF16 ALL)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|armv8)" AND NOT MSVC)
  set(isas neon neon_dot)
  set(limits ASIMD ALL)
else()
  set(isas portable)
  set(limits ALL)
endif()
foreach(isa limit IN ZIP_LISTS isas limits)
  add_test(NAME kernels.${isa} COMMAND engine_tests --test-suite=kernels --isa=${isa})
  set_tests_properties(kernels.${isa} PROPERTIES
    ENVIRONMENT ONEDNN_MAX_CPU_ISA=${limit} SKIP_RETURN_CODE 77)
endforeach()

add_custom_target(check COMMAND ${CMAKE_CTEST_COMMAND} -C $<CONFIG> --output-on-failure
  DEPENDS engine_tests USES_TERMINAL)
