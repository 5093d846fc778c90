# Builds for macOS with nothing of Apple's: Zig has Clang, the system's headers, a C++ library and
# a linker. CMake wants each tool as one program, so this writes a script for each.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_KIT)

if(NOT ZIG_KIT)
  find_program(ZIG python-zig REQUIRED)
  set(kit "${CMAKE_BINARY_DIR}/zig-kit")
  foreach(tool cc c++ ar ranlib)
    file(WRITE "${kit}/text/${tool}" "#!/bin/sh\nexec python-zig ${tool} \"$@\"\n")
    file(COPY "${kit}/text/${tool}" DESTINATION "${kit}"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
  set(ZIG_KIT "${kit}" CACHE INTERNAL "")
endif()
