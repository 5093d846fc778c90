# Shadows CMake's FindOpenMP, so that a project may call find_package(OpenMP) at any point.
foreach(_intel_openmp_name gomp omp)
  unset(OpenMP_${_intel_openmp_name}_LIBRARY CACHE)
endforeach()
include("${CMAKE_CURRENT_LIST_DIR}/one-openmp.cmake")
include("${CMAKE_ROOT}/Modules/FindOpenMP.cmake")
