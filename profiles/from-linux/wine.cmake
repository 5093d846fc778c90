# Runs Windows programs under Wine. Conan's toolchain file lists the DLL folders only after it has
# included this file, so the work is done when project() includes it again.
if(NOT CMAKE_C_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_LOADED)
  set(CMAKE_PROJECT_INCLUDE "${CMAKE_CURRENT_LIST_FILE}")
  return()
endif()

set(wine_folders ${CONAN_RUNTIME_LIB_DIRS})
if(MINGW)
  foreach(dll libgcc_s_seh-1.dll libwinpthread-1.dll)
    execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=${dll}
                    OUTPUT_VARIABLE file OUTPUT_STRIP_TRAILING_WHITESPACE)
    get_filename_component(folder "${file}/.." ABSOLUTE)
    list(APPEND wine_folders "${folder}")
  endforeach()
endif()

# Intel's OpenMP aborts when it asks Wine for the processor's topology.
set(CMAKE_CROSSCOMPILING_EMULATOR
    "${CMAKE_COMMAND}" -E env KMP_AFFINITY=disabled WINEDEBUG=-all,err+module)
foreach(folder IN LISTS wine_folders)
  list(APPEND CMAKE_CROSSCOMPILING_EMULATOR --modify "WINEPATH=cmake_list_append:Z:${folder}")
endforeach()
list(APPEND CMAKE_CROSSCOMPILING_EMULATOR wine)
