# The pinned source of LLVM's C++ library, in the download cache that the recipes use:
# <cache>/<sha256>/<file name>. As a script, it fills the cache and prints the file's path:
#   cmake -DMXSTACK_DOWNLOAD_CACHE=FOLDER -P libcxx-source.cmake
function(msvc_kit_fetch_libcxx result)
  set(package llvm-toolchain-19)
  set(suite bookworm)
  set(name ${package}_19.1.7.orig.tar.xz)
  set(sha256 ae498f3bc58ae2d9f64ef5f0c035c4240152bf015a5b7738b15c22e93bdc97ce)

  set(archive "${MXSTACK_DOWNLOAD_CACHE}/${sha256}/${name}")
  set(${result} "${archive}" PARENT_SCOPE)
  if(EXISTS "${archive}")
    file(SHA256 "${archive}" found)
    if(found STREQUAL sha256)
      return()
    endif()
  endif()
  message(STATUS "Downloading the source of LLVM's C++ library (${name})")
  string(RANDOM LENGTH 8 suffix)
  set(partial "${MXSTACK_DOWNLOAD_CACHE}/partial-${suffix}")
  file(MAKE_DIRECTORY "${partial}")
  execute_process(COMMAND "${CMAKE_COMMAND}" -DPACKAGE=${package} -DSUITE=${suite}
                          -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../debian-source.cmake"
                  WORKING_DIRECTORY "${partial}" ERROR_VARIABLE errors)
  set(found "no such file")
  if(EXISTS "${partial}/${name}")
    file(SHA256 "${partial}/${name}" found)
  endif()
  if(found STREQUAL sha256)
    file(MAKE_DIRECTORY "${MXSTACK_DOWNLOAD_CACHE}/${sha256}")
    file(RENAME "${partial}/${name}" "${archive}")
  endif()
  file(REMOVE_RECURSE "${partial}")
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR " C++ for MSVC needs ${name} of Debian ${suite}, with the sha256\n"
                        " ${sha256}. The download gave ${found}.\n"
                        " You can also put it at ${archive}.\n${errors}")
  endif()
endfunction()

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  msvc_kit_fetch_libcxx(archive)
  message(STATUS "${archive}")
endif()
