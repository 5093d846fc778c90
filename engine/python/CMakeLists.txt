# One library serves both as the package's binding and as MXNet's extension, so MKL is in it once.
add_library(mxnet_core_python MODULE binding.cc interpreter.cc json_text.cc)
target_link_libraries(mxnet_core_python PRIVATE engine)
target_include_directories(mxnet_core_python PRIVATE ../src)
target_include_directories(mxnet_core_python SYSTEM PRIVATE "${EMBEDDED_INCLUDE_DIR}")
# It holds the engine, so on Windows it must not look for that in another DLL.
target_compile_definitions(mxnet_core_python PRIVATE MXNET_CORE_BUILDING)
set_target_properties(mxnet_core_python PROPERTIES PREFIX lib)
if(USE_EXTENSION)
  add_extension_to(mxnet_core_python)
endif()

install(TARGETS mxnet_core_python LIBRARY DESTINATION python/mxnet_core/lib)
install(DIRECTORY mxnet_core DESTINATION python FILES_MATCHING PATTERN *.py PATTERN py.typed
  PATTERN __pycache__ EXCLUDE)
