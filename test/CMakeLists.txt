find_package(GTest REQUIRED)
include(GoogleTest)

find_package(Boost REQUIRED COMPONENTS context)
add_library(fiber_gpu OBJECT support/fiber_gpu.cpp)
target_link_libraries(fiber_gpu PUBLIC Skel::headers Boost::context)

add_subdirectory(unit)
add_subdirectory(kernels)
add_subdirectory(bench)

if(SKEL_BUILD_COMPILER)
  # The runtime for support/check_on_fibers.
  add_library(skel_fibers STATIC support/fiber_backend.cpp)
  target_link_libraries(skel_fibers PRIVATE skel_core_objects fiber_gpu)

  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  find_program(SKEL_LIT NAMES lit llvm-lit HINTS ${SKEL_LLVM_TOOLS_DIR} REQUIRED)
  set(nvcc "")
  if(TARGET Skel::cuda)
    set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  set(mpirun "")
  if(TARGET Skel::mpi AND MPIEXEC_EXECUTABLE)
    set(mpirun ${MPIEXEC_EXECUTABLE})
  endif()
  # With this file in place, `lit build/test/driver/flags.test` runs one test.
  configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  foreach(suite IN ITEMS driver compiler diagnostics programs)
    add_test(NAME lit.${suite} COMMAND ${SKEL_LIT} -v --show-unsupported ${CMAKE_CURRENT_BINARY_DIR}/${suite})
    set_tests_properties(lit.${suite} PROPERTIES PROCESSORS ${cores})
  endforeach()

  add_subdirectory(examples)
  if(SKEL_INSTALL)
    add_subdirectory(install)
  endif()
endif()
