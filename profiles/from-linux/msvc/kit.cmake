# What stands in for Visual Studio's headers and libraries. It is made once, in the user's cache, in
# folders that are named for all that goes into them.
include_guard(GLOBAL)
cmake_policy(VERSION 3.19...4.0)

function(msvc_kit_run folder)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${folder}"
                  RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(failed)
    message(FATAL_ERROR " Making the toolchain for MSVC failed at ${ARGV1}: ${failed}\n${log}")
  endif()
endfunction()

function(msvc_kit_cache result)
  set(caches "$ENV{XDG_CACHE_HOME}")
  if(NOT caches)
    set(caches "$ENV{HOME}/.cache")
  endif()
  set(${result} "${caches}/mxstack" PARENT_SCOPE)
endfunction()

function(msvc_kit_folder result name)
  set(hashes "")
  foreach(file IN LISTS ARGN)
    file(SHA256 "${file}" hash)
    string(APPEND hashes "${hash}")
  endforeach()
  string(SHA256 key "${hashes}")
  string(SUBSTRING "${key}" 0 12 key)
  msvc_kit_cache(cache)
  set(${result} "${cache}/msvc/${name}-${key}" PARENT_SCOPE)
endfunction()

# Compiles the files, on all cores, into the archive `library` of the folder MSVC_KIT.
function(msvc_kit_archive library)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;HEADERS;FLAGS;MERGE")
  set(work "${MSVC_KIT}/work")
  file(REMOVE_RECURSE "${work}")
  # Links keep every path that a user may have chosen out of Ninja's file and its commands.
  function(link_as name file)
    file(CREATE_LINK "${file}" "${work}/${name}" SYMBOLIC)
  endfunction()
  file(MAKE_DIRECTORY "${work}")
  set(flags /nologo /c /O2 /EHsc /MD /Zl /GS- /D_UCRT /DNDEBUG /std:c++latest -nobuiltininc
            -fms-compatibility-version=19.40 ${arg_FLAGS})
  foreach(folder IN LISTS arg_HEADERS)
    string(SHA1 name "${folder}")
    link_as(${name} "${folder}")
    list(APPEND flags -imsvc${name})
  endforeach()
  list(JOIN flags " " flags)
  set(rules "rule compile\n  command = clang-cl-19 ${flags} /Fo$out $in\n")
  set(objects "")
  foreach(file IN LISTS arg_SOURCES)
    get_filename_component(folder "${file}" DIRECTORY)
    get_filename_component(name "${file}" NAME)
    string(SHA1 link "${folder}")
    link_as(${link} "${folder}")
    string(APPEND rules "build ${name}.obj: compile ${link}/${name}\n")
    list(APPEND objects ${name}.obj)
  endforeach()
  file(WRITE "${work}/build.ninja" "${rules}")
  msvc_kit_run("${work}" ninja)
  msvc_kit_run("${work}" llvm-lib-19 /out:whole.lib ${objects} ${arg_MERGE})
  file(RENAME "${work}/whole.lib" "${MSVC_KIT}/${library}")
  file(REMOVE_RECURSE "${work}")
endfunction()

# An import library for those exports of one of Wine's DLLs that start with `prefix`.
function(msvc_kit_import library dll prefix)
  execute_process(COMMAND llvm-readobj-19 --coff-exports "${wine_dlls}/${dll}"
                  OUTPUT_VARIABLE exports COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "Name: ${prefix}[^\n]+" names "${exports}")
  string(REGEX REPLACE ";?Name: " "\n" names "${names}")
  file(WRITE "${MSVC_KIT}/exports.def" "LIBRARY ${dll}\nEXPORTS${names}\n")
  msvc_kit_run("${MSVC_KIT}" llvm-dlltool-19 -m i386:x86-64 -d exports.def -l ${library})
endfunction()

# All that C needs, which takes no download. Sets MSVC_KIT to the folder of the libraries, and
# MSVC_KIT_C_HEADERS and MSVC_KIT_CXX_HEADERS to the include folders in their order.
function(msvc_kit_make_runtime)
  file(GLOB ucrt /usr/lib*/wine/x86_64-windows/ucrtbase.dll
                 /usr/lib/*/wine/x86_64-windows/ucrtbase.dll)
  file(GLOB wine_headers /usr/include/wine/msvcrt /usr/include/wine/wine/msvcrt)
  execute_process(COMMAND clang-cl-19 -print-resource-dir
                  OUTPUT_VARIABLE clang OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT ucrt OR NOT wine_headers OR NOT clang)
    message(FATAL_ERROR
      " Building for MSVC from Linux needs clang-cl and Wine's headers. On Debian, run\n"
      " `apt-get install clang-tools-19 lld-19 llvm-19 libwine-dev wine wine64`.")
  endif()
  list(GET ucrt 0 ucrt)
  list(GET wine_headers 0 wine_headers)
  get_filename_component(wine_dlls "${ucrt}" DIRECTORY)
  get_filename_component(wine_headers "${wine_headers}" DIRECTORY)

  # The headers have a folder of their own, so that a compiler cache outlives other changes.
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  file(GLOB headers "${here}/include/*")
  file(GLOB code "${here}/*.cmake" "${here}/runtime/*")
  msvc_kit_folder(own include ${headers} "${here}/libcxx-source.cmake")
  msvc_kit_folder(MSVC_KIT lib ${headers} ${code} "${ucrt}")
  set(c_headers "${own}/crt" "${clang}/include" "${wine_headers}/msvcrt" "${wine_headers}/windows")
  set(MSVC_KIT "${MSVC_KIT}" PARENT_SCOPE)
  set(MSVC_KIT_C_HEADERS "${c_headers}" PARENT_SCOPE)
  set(MSVC_KIT_CXX_HEADERS "${own}/libcxx" "${c_headers}" PARENT_SCOPE)

  file(LOCK "${MSVC_KIT}/../lock" GUARD FUNCTION)
  file(COPY ${headers} DESTINATION "${own}/crt")
  if(EXISTS "${MSVC_KIT}/msvcrt.lib")
    return()
  endif()
  file(MAKE_DIRECTORY "${MSVC_KIT}")
  foreach(name IN ITEMS kernel32 ucrtbase vcruntime140 vcomp140)
    msvc_kit_import(${name}.lib ${name}.dll "")
  endforeach()
  # Intel's static libraries were compiled on Microsoft's C++ library. LLVM's has its own code for
  # all of that but std::exception_ptr, whose Rethrow is in runtime/rethrow.cc.
  msvc_kit_import(msvcprt.lib msvcp140.dll "")
  msvc_kit_import(exception_ptr.lib msvcp140.dll "[?]__ExceptionPtr[^R]")
  foreach(name IN ITEMS oldnames uuid)
    file(WRITE "${MSVC_KIT}/${name}.lib" "!<arch>\n")
  endforeach()
  msvc_kit_archive(vcomp.lib HEADERS ${c_headers} SOURCES "${here}/runtime/openmp.cc"
                   MERGE ../vcomp140.lib)
  file(CREATE_LINK vcomp.lib "${MSVC_KIT}/vcompd.lib" SYMBOLIC)
  list(FILTER code INCLUDE REGEX "[.]cc$")
  list(FILTER code EXCLUDE REGEX "/openmp[.]cc$")
  msvc_kit_archive(libcmt.lib HEADERS ${c_headers} SOURCES ${code}
                   MERGE ../vcruntime140.lib ../ucrtbase.lib ../kernel32.lib ../exception_ptr.lib)
  # Objects name their runtime. The last of these marks the folder as complete.
  foreach(name IN ITEMS libcmtd msvcrtd msvcrt)
    file(CREATE_LINK libcmt.lib "${MSVC_KIT}/${name}.lib" SYMBOLIC)
  endforeach()
endfunction()
