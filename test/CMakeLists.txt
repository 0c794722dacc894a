find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(unit)
add_subdirectory(kernels)
add_subdirectory(bench)
