add_skel_library(core STATIC core.cpp TARGET ${WANTED})
target_include_directories(core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(core PRIVATE FACTOR=2)
target_link_libraries(core PRIVATE base)
