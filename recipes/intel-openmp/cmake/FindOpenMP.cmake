# Conan's toolchain puts this before CMake's module, so the order of a project's calls is free.
foreach(_intel_openmp_name gomp omp)
  unset(OpenMP_${_intel_openmp_name}_LIBRARY CACHE)
endforeach()
include("${CMAKE_CURRENT_LIST_DIR}/one-openmp.cmake")
include("${CMAKE_ROOT}/Modules/FindOpenMP.cmake")
