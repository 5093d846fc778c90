# Runs the lines in request.cmake, which the test writes.
cmake_minimum_required(VERSION 3.22)
project(probe LANGUAGES C)
include(request.cmake)
