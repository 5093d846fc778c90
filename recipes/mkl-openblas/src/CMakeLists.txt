cmake_minimum_required(VERSION 3.15)
project(mkl_openblas LANGUAGES C)

find_package(MKL CONFIG REQUIRED)
# Two objects, so that a program takes only the one that it calls.
add_library(mkl_openblas STATIC complex.c service.c)
target_link_libraries(mkl_openblas PRIVATE MKL::MKL)
string(TOUPPER "${THREADING}" threading)
target_compile_definitions(mkl_openblas PRIVATE THREADING_${threading})
# Hidden, so that other code in the process keeps MKL's own zdotc_.
set_target_properties(mkl_openblas PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
install(TARGETS mkl_openblas ARCHIVE DESTINATION lib)
