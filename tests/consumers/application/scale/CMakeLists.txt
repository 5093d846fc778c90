cmake_minimum_required(VERSION 3.21)
project(scale LANGUAGES C)

find_package(MKL REQUIRED)
add_library(scale SHARED scale.c)
target_link_libraries(scale PRIVATE MKL::MKL)
set_target_properties(scale PROPERTIES
  VERSION 1.2 SOVERSION 1 WINDOWS_EXPORT_ALL_SYMBOLS ON INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS scale)
