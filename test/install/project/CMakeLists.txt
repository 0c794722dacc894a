cmake_minimum_required(VERSION 3.25)
project(User LANGUAGES CXX)
find_package(Skel REQUIRED)

add_definitions(-funsigned-char)
add_skel_executable(app main.cpp util.cpp plain.c TARGET ${WANTED} OPTIONS --no-fuse)
target_sources(app PRIVATE other/util.cpp)
set_source_files_properties(util.cpp PROPERTIES COMPILE_DEFINITIONS "OWN=1")
set_target_properties(app PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)

# All of this comes after the target that it reaches.
add_subdirectory(core)
add_subdirectory(base)
target_link_libraries(app core)
target_precompile_headers(app PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<skel/skel.hpp$<ANGLE-R>;${PROJECT_SOURCE_DIR}/precompiled.h>")
target_compile_definitions(app PRIVATE "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Debug>>:TEXT=\"a b\">")
