add_executable(kernel_tests
  cases.cpp host_devices.cpp trial.cpp
  fiber_gpu_test.cpp kernels_test.cpp long_steps_test.cpp tree_test.cpp)
target_sources(kernel_tests PRIVATE host_stencil_test.cpp)
target_link_libraries(kernel_tests PRIVATE fiber_gpu GTest::gtest_main)
target_compile_options(kernel_tests PRIVATE -O1)
# A misaligned access is fatal on a GPU, so it must be on fibers too.
set_source_files_properties(cases.cpp PROPERTIES
  COMPILE_OPTIONS "-fsanitize=alignment;-fsanitize-undefined-trap-on-error")

if(CUDAToolkit_FOUND)
  # The default checks that the kernels compile for the oldest GPU, and its PTX runs on any later one.
  set(SKEL_TEST_ARCH sm_75 CACHE STRING "nvcc's -arch for the kernel tests, such as native")
  set(object ${CMAKE_CURRENT_BINARY_DIR}/cuda_cases.o)
  add_custom_command(OUTPUT ${object}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -arch=${SKEL_TEST_ARCH} -Xcompiler=-fPIC
      $<$<BOOL:${SKEL_WERROR}>:-Werror=all-warnings> -I${PROJECT_SOURCE_DIR}/include
      -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/cuda_cases.cu -o ${object}
    DEPENDS cuda_cases.cu
    DEPFILE ${object}.d
    COMMENT "Building the kernel tests' CUDA kernels"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(kernel_tests PRIVATE cuda_device.cpp ${object})
  target_compile_definitions(kernel_tests PRIVATE SKEL_TEST_CUDA)
  target_link_libraries(kernel_tests PRIVATE CUDA::cudart_static)
endif()

gtest_discover_tests(kernel_tests TEST_PREFIX kernels. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
