add_library(extension OBJECT
  backend.cc
  bridge.cc
  c_api.cc
  environment.cc
  group.cc
  mode.cc
  python_hooks.cc
  registry.cc
  statistics.cc
  symbol/choice.cc
  symbol/groups.cc
  symbol/guards.cc
  symbol/inputs.cc
  symbol/pins.cc
  "${MXNET_LIB_API_SOURCE}")
join_into_units(extension symbol "^symbol/")
join_into_units(extension glue "^[a-z_]+[.]cc$")
target_include_directories(extension PRIVATE . ../src)
target_link_libraries(extension PRIVATE engine)
# lib_api.h does not mark its entry points visible, so a version script does the hiding.
set_target_properties(extension PROPERTIES
  CXX_VISIBILITY_PRESET default POSITION_INDEPENDENT_CODE ON)

# The extension stays one file, so it holds its Python. Each module comes after those it imports.
foreach(module IN ITEMS passes environment norms ranks partitioning history running_stats
                       grad_req layouts blocks executors loading operators reports symbols __init__)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS mxnet_core_hooks/${module}.py)
  file(READ mxnet_core_hooks/${module}.py source)
  string(APPEND modules "{\"${module}\", R\"python(${source})python\"},\n")
endforeach()
file(CONFIGURE OUTPUT python_modules.cc @ONLY CONTENT [[
#include "python_hooks.h"
std::vector<mxnet::core::extension::PythonModule> mxnet::core::extension::python_modules() {
  return {@modules@};
}
]])
target_sources(extension PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/python_modules.cc")

# bridge.cc and backend.cc replace these three, and say why. Apache's warnings are not ours to fix.
set_source_files_properties("${MXNET_LIB_API_SOURCE}" PROPERTIES
  COMPILE_DEFINITIONS
    "_msgSize=unused_msgSize;_msgGet=unused_msgGet;_passCallGraphPass=unused_passCallGraphPass"
  COMPILE_OPTIONS -w)

function(add_extension_to target)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map")
  target_link_libraries(${target} PRIVATE extension engine ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${script}")
  # libmxnet exports the very same entry points, from its own copy of lib_api.cc.
  target_link_options(${target} PRIVATE
    "SHELL:-Xlinker \"--version-script=${script}\"" LINKER:-Bsymbolic)
endfunction()

add_library(mxnet_core_ext MODULE)
add_extension_to(mxnet_core_ext)
install(TARGETS mxnet_core_ext LIBRARY DESTINATION lib)
