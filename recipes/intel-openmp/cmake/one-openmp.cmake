# CMake's FindOpenMP names the compiler's own runtime by its full path, and a program on Intel's would
# then have two. This points it at Intel's, which implements the calls of GCC and Clang too.
function(_intel_openmp_take_over)
  get_filename_component(intel "${_intel_openmp_cmake}/../libiomp5.so" ABSOLUTE)
  foreach(name gomp omp)
    set(own "${OpenMP_${name}_LIBRARY}")
    set(OpenMP_${name}_LIBRARY "${intel}" CACHE FILEPATH "Intel's OpenMP runtime" FORCE)
    if(NOT own OR own MATCHES "libiomp5")
      continue()
    endif()
    # FindOpenMP has run already. Its targets show only in the folder that called it, and below.
    set(mended FALSE)
    foreach(language C CXX Fortran)
      if(TARGET OpenMP::OpenMP_${language})
        string(REPLACE "${own}" "${intel}" libraries "${OpenMP_${language}_LIBRARIES}")
        set(OpenMP_${language}_LIBRARIES "${libraries}" PARENT_SCOPE)
        set_property(TARGET OpenMP::OpenMP_${language} PROPERTY INTERFACE_LINK_LIBRARIES "${libraries}")
        set(mended TRUE)
      endif()
    endforeach()
    if(NOT mended)
      message(FATAL_ERROR "find_package(OpenMP) has found ${own}, and the packages have Intel's "
        "OpenMP. A process must not have both. Run CMake again, which will take Intel's throughout.")
    endif()
  endforeach()
endfunction()

set(_intel_openmp_cmake "${CMAKE_CURRENT_LIST_DIR}")
_intel_openmp_take_over()
