# cmake-conan's provider looks only among Conan's generated files, and would go on to the system's
# BLAS. So CMakeDeps also writes a FindBLAS.cmake, which includes this.
get_filename_component(_mkl_modules "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
if(NOT _mkl_modules IN_LIST CMAKE_MODULE_PATH)
  list(PREPEND CMAKE_MODULE_PATH "${_mkl_modules}")
endif()
set(FIND_PACKAGE_MESSAGE_DETAILS_BLAS "[${BLAS_VERSION_STRING}][v${BLAS_VERSION_STRING}()]")
set(_mkl_is_not_found FALSE)
foreach(_mkl_name LIBRARIES INCLUDE_DIR INCLUDE_DIRS DEFINITIONS VERSION_STRING)
  unset(BLAS_${_mkl_name})
endforeach()
include("${_mkl_modules}/FindBLAS.cmake")

# Conan's FindBLAS.cmake ends by setting BLAS_FOUND unconditionally, so a variable watch resets it.
# FIND_PACKAGE_MESSAGE_DETAILS_BLAS, set above, suppresses its "Found" message.
if(NOT BLAS_FOUND)
  macro(_mkl_stay_not_found variable access value file stack)
    if("${access}" STREQUAL "MODIFIED_ACCESS" AND _mkl_is_not_found AND "${file}" MATCHES "FindBLAS")
      set(BLAS_FOUND FALSE)
    endif()
  endmacro()
  set(_mkl_is_not_found TRUE)
  variable_watch(BLAS_FOUND _mkl_stay_not_found)
endif()
