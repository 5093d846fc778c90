# Cross-compiles for MSVC's ABI without any of Microsoft's files. It uses clang-cl, Wine's headers,
# import libraries made from Wine's DLLs, and libc++. /MT and /MD, Debug and Release all map to
# Wine's ucrtbase.dll. It also works without Conan: cmake -G Ninja --toolchain clang-cl.cmake
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER clang-cl-19)
set(CMAKE_CXX_COMPILER clang-cl-19)
set(CMAKE_AR llvm-lib-19)
set(CMAKE_LINKER lld-link-19)
set(CMAKE_MT llvm-mt-19)
set(CMAKE_RC_COMPILER llvm-rc-19)
# Debian's ccache cannot read CMake's commands for clang-cl. msvc/libcxx.cmake adapts those for C++.
set(CMAKE_C_COMPILER_LAUNCHER "")

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MSVC_KIT MSVC_KIT_C_HEADERS MSVC_KIT_CXX_HEADERS)
get_property(msvc_kit_in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
if(NOT msvc_kit_in_try_compile)
  include("${CMAKE_CURRENT_LIST_DIR}/msvc/kit.cmake")
  msvc_kit_make_runtime()
  # CMake reads this file when a project enables C++, and only then.
  set(CMAKE_USER_MAKE_RULES_OVERRIDE_CXX "${CMAKE_CURRENT_LIST_DIR}/msvc/libcxx.cmake")
endif()

set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${MSVC_KIT_C_HEADERS})
set(CMAKE_RC_STANDARD_INCLUDE_DIRECTORIES ${MSVC_KIT_C_HEADERS})
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${MSVC_KIT_CXX_HEADERS})
foreach(language IN ITEMS C CXX)
  # Clang's own headers are among the folders above, where they come after the C++ library's.
  set(CMAKE_${language}_FLAGS_INIT "/D_UCRT -nobuiltininc -fms-compatibility-version=19.40")
  set(CMAKE_${language}_STANDARD_LIBRARIES kernel32.lib CACHE STRING "")
  # /RTC1 calls into Microsoft's debug runtime.
  set(CMAKE_${language}_FLAGS_DEBUG "/Z7 /Od" CACHE STRING "")
endforeach()
foreach(kind IN ITEMS EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "/MANIFEST:NO \"/LIBPATH:${MSVC_KIT}\"")
endforeach()
