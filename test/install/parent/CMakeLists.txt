cmake_minimum_required(VERSION 3.25)
project(Parent LANGUAGES CXX)
enable_testing()

if(SKEL_URL)
  include(FetchContent)
  FetchContent_Declare(Skel GIT_REPOSITORY "${SKEL_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Skel)
else()
  add_subdirectory(${PROJECT_BINARY_DIR}/_deps/skel-src _deps/skel-build)
endif()

add_custom_command(OUTPUT generated.cpp
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/cubes.cpp generated.cpp DEPENDS cubes.cpp)
add_skel_library(cubes SHARED ${PROJECT_BINARY_DIR}/generated.cpp)
add_skel_executable(app main.cpp)
target_link_libraries(app PRIVATE cubes)

if(TARGET Skel::mpi)
  add_skel_executable(on_ranks main.cpp MPI)
  target_link_libraries(on_ranks PRIVATE cubes)
endif()

add_library(bystander OBJECT bystander.cpp)
