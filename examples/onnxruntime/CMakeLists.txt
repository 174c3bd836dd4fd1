cmake_minimum_required(VERSION 3.18)
project(run_policy CXX)

set(POLICY_DIR "${CMAKE_CURRENT_SOURCE_DIR}/policy" CACHE PATH "Where lockstep gen --lang cpp --package policy wrote")
include("${POLICY_DIR}/policy.cmake")
find_package(Threads REQUIRED)
# ONNX Runtime's release archives and packages lay out their headers differently.
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)

set(POLICY_MAIN main.cpp CACHE STRING "main.cpp, robot.cpp, or joined.cpp for a contract with several networks")
add_executable(run_policy "${POLICY_MAIN}")
target_include_directories(run_policy SYSTEM PRIVATE "${ONNXRUNTIME_HEADERS}")
target_link_libraries(run_policy PRIVATE lockstep::policy "${ONNXRUNTIME_LIBRARY}" Threads::Threads)
