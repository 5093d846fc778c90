# mkl_install_runtime(DESTINATION dir [COMPONENT name])
#
# Installs what a program on MKL::MKL loads: the layers, the kernels that MKL opens by name, and
# Intel's OpenMP or TBB. install(RUNTIME_DEPENDENCIES) cannot see the kernels.
set_property(GLOBAL PROPERTY _mkl_cmake_folder "${CMAKE_CURRENT_LIST_DIR}")

function(mkl_install_runtime)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "DESTINATION;COMPONENT" "")
  if(NOT DEFINED arg_DESTINATION OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: mkl_install_runtime(DESTINATION dir [COMPONENT name])")
  endif()
  get_property(folder GLOBAL PROPERTY _mkl_cmake_folder)
  include("${folder}/built.cmake")
  get_filename_component(root "${folder}/../../.." ABSOLUTE)

  if(_mkl_built_SYCL)
    message(WARNING "mkl_install_runtime() leaves out the SYCL libraries and their runtimes. "
      "`mxstack deploy --runtime` writes those too.")
  endif()

  list(TRANSFORM _mkl_built_LOADED PREPEND "${root}/" OUTPUT_VARIABLE files)
  foreach(file IN LISTS _mkl_built_LOADED_GF)
    list(APPEND files "$<$<BOOL:$<TARGET_PROPERTY:MKL::MKL,MKL_USES_GF>>:${root}/${file}>")
  endforeach()
  set(runtime "")
  if(_mkl_built_THREADING STREQUAL "intel_thread")
    set(runtime libiomp5.so)
    if(WIN32)
      set(runtime libiomp5md.dll)
    endif()
  elseif(_mkl_built_THREADING STREQUAL "tbb_thread")
    set(runtime libtbb.so.12 libtbbmalloc.so.2)
    if(WIN32)
      set(runtime tbb12.dll tbbmalloc.dll)
    endif()
  endif()

  set(where DESTINATION "${arg_DESTINATION}")
  if(arg_COMPONENT)
    list(APPEND where COMPONENT "${arg_COMPONENT}")
  endif()
  install(FILES ${files} ${where})
  foreach(name IN LISTS runtime)
    _mkl_runtime_file(file "${root}" ${name})
    if(file)
      # Another TBB may keep this name as a link.
      get_filename_component(file "${file}" REALPATH)
      install(FILES "${file}" ${where} RENAME ${name})
    elseif(NOT name MATCHES "malloc")
      message(FATAL_ERROR "mkl_install_runtime() cannot find ${name}. Use Conan's CMakeToolchain, "
        "or add its folder to CMAKE_LIBRARY_PATH.")
    endif()
  endforeach()
endfunction()
