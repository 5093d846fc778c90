cmake_minimum_required(VERSION 3.21)
project(tool LANGUAGES CXX)

find_package(scale REQUIRED)
add_executable(tool tool.cc)
target_link_libraries(tool PRIVATE scale::scale)
