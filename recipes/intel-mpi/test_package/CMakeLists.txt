cmake_minimum_required(VERSION 3.15)
project(mpi_test LANGUAGES C)

find_package(MPI REQUIRED)
add_executable(mpi_test main.c)
target_link_libraries(mpi_test PRIVATE MPI::MPI_C)

enable_testing()
include(../../../common/two-ranks.cmake)
add_two_rank_test(mpi_test "ranks seen: 3 of mask 3, on Intel")
