# Adds LLVM's C++ library to the kit, unpatched and static. Objects name it to the linker themselves.
get_property(msvc_kit_in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
if(msvc_kit_in_try_compile)
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/libcxx-source.cmake")

# Conan's toolchain names an install prefix only for a package in its cache.
function(msvc_kit_refuse_real_package_id)
  file(STRINGS "${CMAKE_TOOLCHAIN_FILE}" prefix REGEX "^set[(]CMAKE_INSTALL_PREFIX ")
  if(prefix AND NOT MXSTACK_STAND_IN)
    message(FATAL_ERROR
      " From Linux, C++ for MSVC gets LLVM's library in place of Microsoft's, and this package's id\n"
      " would pass it off as a real one. Build it on Windows, or outside the cache with\n"
      " `conan build`. docs/platforms.md says how to give it an id of its own.")
  endif()
endfunction()

function(msvc_kit_make_libcxx)
  file(LOCK "${MSVC_KIT}/../lock" GUARD FUNCTION)
  list(GET MSVC_KIT_CXX_HEADERS 0 headers)
  if(EXISTS "${MSVC_KIT}/libc++.lib" AND EXISTS "${headers}")
    return()
  endif()
  if(NOT MXSTACK_DOWNLOAD_CACHE)
    msvc_kit_cache(cache)
    set(MXSTACK_DOWNLOAD_CACHE "${cache}/downloads")
  endif()
  msvc_kit_fetch_libcxx(archive)

  message(STATUS "Building LLVM's C++ library for MSVC's ABI, once")
  set(unpacked "${MSVC_KIT}/source")
  file(REMOVE_RECURSE "${unpacked}")
  file(MAKE_DIRECTORY "${unpacked}")
  msvc_kit_run("${unpacked}" tar --extract "--file=${archive}" --no-same-owner
               --strip-components=2 --wildcards
               --no-wildcards-match-slash */libcxx/include */libcxx/src */libcxx/vendor)
  if(NOT EXISTS "${headers}")
    file(RENAME "${unpacked}/vendor/llvm/default_assertion_handler.in"
         "${unpacked}/include/__assertion_handler")
    file(RENAME "${unpacked}/include" "${headers}")
  endif()
  set(sources
      algorithm any atomic barrier bind call_once charconv chrono condition_variable
      condition_variable_destructor error_category exception functional future hash ios
      ios.instantiations iostream locale memory memory_resource mutex mutex_destructor new_helpers
      optional ostream print random regex shared_mutex stdexcept string strstream system_error
      thread typeinfo valarray variant vector verbose_abort
      filesystem/directory_entry filesystem/directory_iterator filesystem/filesystem_clock
      filesystem/filesystem_error filesystem/operations filesystem/path
      ryu/d2fixed ryu/d2s ryu/f2s
      support/win32/locale_win32 support/win32/support support/win32/thread_win32)
  list(TRANSFORM sources PREPEND "${unpacked}/src/")
  list(TRANSFORM sources APPEND .cpp)
  msvc_kit_archive(libc++.lib SOURCES ${sources} HEADERS ${MSVC_KIT_CXX_HEADERS} "${unpacked}/src"
                   FLAGS /D_LIBCPP_BUILDING_LIBRARY /D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES)
  file(REMOVE_RECURSE "${unpacked}")
endfunction()

msvc_kit_refuse_real_package_id()
msvc_kit_make_libcxx()

# ccache 4.7 misreads CMake's commands for clang-cl, and does not keep the depfile that they ask for.
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "^[^;]*ccache$")
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER sh "${CMAKE_CURRENT_LIST_DIR}/ccache.sh")
  set(CMAKE_DEPFILE_FLAGS_CXX /showIncludes)
  set(CMAKE_CXX_DEPFILE_FORMAT msvc)
endif()
