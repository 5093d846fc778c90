add_library(mxnet_core_ext MODULE
  attributes.cc
  backend.cc
  bridge.cc
  mode.cc
  operator.cc
  python_hooks.cc
  registry.cc
  graph/graph.cc
  graph/inference.cc
  graph/model.cc
  graph/plan.cc
  graph/slicing.cc
  graph/tape.cc
  operators/arithmetic.cc
  operators/dropout.cc
  operators/elementwise.cc
  operators/layers.cc
  operators/normalization.cc
  operators/pooling.cc
  operators/rearranging.cc
  operators/report.cc
  operators/rnn.cc
  operators/softmax.cc
  symbol/choice.cc
  symbol/groups.cc
  symbol/guards.cc
  symbol/pins.cc
  symbol/symbol.cc
  ../src/inference/attention.cc
  ../src/inference/depthwise.cc
  ../src/inference/weights.cc
  ../src/inference/winograd.cc
  ../${layers}/fused.cc
  "${MXNET_LIB_API_SOURCE}")
target_include_directories(mxnet_core_ext PRIVATE . ../src)
target_link_libraries(mxnet_core_ext PRIVATE kernels ${CMAKE_DL_LIBS})

# The extension stays one file, so it holds its Python. Each module comes after those it imports.
foreach(module IN ITEMS environment passes fitting blocks executors operators symbols __init__)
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
target_sources(mxnet_core_ext PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/python_modules.cc")

# bridge.cc and backend.cc replace these three, and say why. Apache's warnings are not ours to fix.
set_source_files_properties("${MXNET_LIB_API_SOURCE}" PROPERTIES
  COMPILE_DEFINITIONS
    "_msgSize=unused_msgSize;_msgGet=unused_msgGet;_passCallGraphPass=unused_passCallGraphPass"
  COMPILE_OPTIONS -w)

# lib_api.h does not mark its entry points visible, so the version script does the hiding.
set_target_properties(mxnet_core_ext PROPERTIES
  CXX_VISIBILITY_PRESET default
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(mxnet_core_ext PRIVATE
  "SHELL:-Xlinker \"--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map\"")
# libmxnet exports the very same entry points, from its own copy of lib_api.cc.
target_link_options(mxnet_core_ext PRIVATE LINKER:-Bsymbolic)

install(TARGETS mxnet_core_ext LIBRARY DESTINATION lib)
