cmake_minimum_required(VERSION 3.25)
project(Skel VERSION 0.1.0 LANGUAGES C CXX)

option(SKEL_BUILD_COMPILER "Build skelc (needs LLVM)" ON)
option(SKEL_WERROR "Treat warnings as errors" OFF)
option(SKEL_INSTALL "Add Skel's install rules" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;$<$<BOOL:${SKEL_WERROR}>:-Werror>>")

include(cmake/SkelToolchain.cmake)
_skel_check_host_compiler()
find_package(Threads REQUIRED)
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "Skel needs CUDA 12 or newer, and found ${CUDAToolkit_VERSION}. Set CUDAToolkit_ROOT, or "
    "build only the cpu target with -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON.")
endif()

# The headers alone: the plain build.
add_library(skel_headers INTERFACE)
add_library(Skel::headers ALIAS skel_headers)
target_compile_features(skel_headers INTERFACE cxx_std_20)
target_include_directories(skel_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

add_subdirectory(runtime)
if(SKEL_BUILD_COMPILER)
  add_subdirectory(compiler)
  include(cmake/SkelFunctions.cmake)
  if(SKEL_INSTALL)
    include(cmake/Install.cmake)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  if(SKEL_BUILD_COMPILER)
    add_subdirectory(examples)
  endif()
  add_subdirectory(test)
endif()
