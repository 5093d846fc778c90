include("${CMAKE_CURRENT_LIST_DIR}/find-as.cmake")
_mkl_find_as(LAPACK)
