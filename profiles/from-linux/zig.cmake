# Cross-compiles for macOS without Apple's tools: Zig includes Clang, the system headers, a C++
# library and a linker. CMake needs each tool to be one program, so this writes wrapper scripts.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_KIT)

if(NOT ZIG_KIT)
  find_program(ZIG python-zig REQUIRED)
  set(ZIG_KIT "${CMAKE_BINARY_DIR}/zig-kit" CACHE INTERNAL "")
  # Zig's default, unlike Clang's, is to check for undefined behaviour in a Debug build.
  set(compiler "-target aarch64-macos -fno-sanitize=undefined")
  # Zig's linker lacks this flag of Apple's linker, which oneDNN uses for hardening.
  set(filter [[
for each do
  shift
  [ "$each" = -Wl,-bind_at_load ] || set -- "$@" "$each"
done
]])
  foreach(command "cc ${compiler}" "c++ ${compiler}" ar ranlib)
    string(REGEX MATCH "^[^ ]+" tool "${command}")
    file(WRITE "${ZIG_KIT}/text/${tool}" "#!/bin/sh\n${filter}exec python-zig ${command} \"$@\"\n")
    file(COPY "${ZIG_KIT}/text/${tool}" DESTINATION "${ZIG_KIT}"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
endif()

set(CMAKE_C_COMPILER "${ZIG_KIT}/cc")
set(CMAKE_CXX_COMPILER "${ZIG_KIT}/c++")
set(CMAKE_AR "${ZIG_KIT}/ar" CACHE FILEPATH "")
set(CMAKE_RANLIB "${ZIG_KIT}/ranlib" CACHE FILEPATH "")
set(CMAKE_INSTALL_NAME_TOOL llvm-install-name-tool-19 CACHE STRING "")
