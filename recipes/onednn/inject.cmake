# Included after oneDNN's project() call. It hands the build what Conan resolved, in place of
# upstream's own detection, and applies units.cmake. The recipe sets every MXSTACK_ variable.

cmake_minimum_required(VERSION 3.19)

set(OpenMP_CXX_FOUND TRUE)
set(OpenMP_CXX_FLAGS " ")
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${MXSTACK_COMPILE_OPTIONS}>")
if(MSVC)
  # Otherwise the first std::mutex crashes in a process that has loaded an older msvcp140.dll.
  add_compile_definitions(_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Upstream's one assembly file would give every consumer of the archive an executable stack.
  add_compile_options("$<$<COMPILE_LANGUAGE:ASM>:-Wa,--noexecstack>")
endif()
foreach(package IN LISTS MXSTACK_PACKAGES)
  find_package(${package} CONFIG REQUIRED)
endforeach()
link_libraries(${MXSTACK_LINK_LIBRARIES})

function(lower_optimisation)
  if(DEFINED row_LEVEL AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    if(MSVC)
      string(REPLACE "-O0" "-Od" row_LEVEL "${row_LEVEL}")
    endif()
    # After upstream's own options for these files, so that it wins.
    set_property(SOURCE ${ARGN} TARGET_DIRECTORY ${target}
                 APPEND PROPERTY COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:${row_LEVEL}>")
  endif()
endfunction()

# One row of units.cmake: moves the files that it matches out of `sources`, and adds what is to be
# compiled for them to `units`.
function(unit name)
  cmake_parse_arguments(PARSE_ARGV 1 row "APART" "LOCAL;LEVEL" "FOR")
  list(JOIN row_UNPARSED_ARGUMENTS "|" pattern)
  set(members "")
  foreach(file IN LISTS sources)
    file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}/src" "${file}")
    if(path MATCHES "^(.*)[.]cpp$" AND CMAKE_MATCH_1 MATCHES "^(${pattern})")
      list(APPEND members "${path}")
      list(REMOVE_ITEM sources "${file}")
    endif()
  endforeach()
  set(sources "${sources}" PARENT_SCOPE)

  list(JOIN row_FOR "|" users)
  if(NOT members OR (row_FOR AND NOT DNNL_ENABLE_PRIMITIVE MATCHES "(^|;)(ALL|${users})(;|$)"))
    return()
  endif()

  # The rows have been compiled with GCC and Clang only.
  if(row_APART OR CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    list(TRANSFORM members PREPEND "${PROJECT_SOURCE_DIR}/src/")
    lower_optimisation(${members})
    set(units ${units} ${members} PARENT_SCOPE)
    return()
  endif()
  # Relative includes keep the text, and so a compiler cache's key, the same in every build folder.
  set(file "${PROJECT_BINARY_DIR}/units/${name}.cpp")
  set(text "")
  if(DNNL_CPU_RUNTIME STREQUAL "TBB")
    # TBB's headers do not compile after a file's `using namespace dnnl::impl`.
    set(text "#include \"common/dnnl_thread.hpp\"\n")
  endif()
  foreach(member IN LISTS members)
    if(row_LOCAL)
      string(MAKE_C_IDENTIFIER "${member}" suffix)
      string(APPEND text "#undef ${row_LOCAL}\n#define ${row_LOCAL} ${row_LOCAL}_${suffix}\n")
    endif()
    string(APPEND text "#include \"${member}\"\n#undef GET_OFF\n")
  endforeach()
  file(CONFIGURE OUTPUT "${file}" CONTENT "${text}")
  lower_optimisation("${file}")
  set(units ${units} "${file}" PARENT_SCOPE)
endfunction()

function(apply_units)
  get_property(objects GLOBAL PROPERTY DNNL_LIB_DEPS)
  list(TRANSFORM objects REPLACE "^\\$<TARGET_OBJECTS:(.*)>$" "\\1")
  foreach(target IN LISTS objects)
    get_target_property(sources ${target} SOURCES)
    list(SORT sources)
    set(units "")
    include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/units.cmake")
    set_property(TARGET ${target} PROPERTY SOURCES ${units} ${sources})
  endforeach()
endfunction()

# No program gets a static library's version resource, and objdump cannot read it.
function(drop_version_resource)
  get_target_property(sources dnnl SOURCES)
  list(FILTER sources EXCLUDE REGEX "[.]rc$")
  set_property(TARGET dnnl PROPERTY SOURCES ${sources})
endfunction()

if(WIN32 AND DNNL_LIBRARY_TYPE STREQUAL "STATIC")
  cmake_language(DEFER CALL drop_version_resource)
endif()
if(MXSTACK_UNITS)
  cmake_language(DEFER CALL apply_units)
endif()
