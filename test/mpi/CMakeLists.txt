# What the MPI back end decides without calling MPI. The whole programs are ../programs/*ranks*.
add_executable(mpi_unit_tests cuda_awareness_test.cpp gpu_shares_test.cpp launcher_test.cpp)
target_include_directories(mpi_unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(mpi_unit_tests PRIVATE $<TARGET_FILE:skel_mpi> Skel::cpu GTest::gtest_main)
target_compile_options(mpi_unit_tests PRIVATE -O0)
add_dependencies(mpi_unit_tests skel_mpi)
gtest_discover_tests(mpi_unit_tests TEST_PREFIX unit. DISCOVERY_MODE PRE_TEST)

# A second MPI for those programs, as Debian installs it beside the default one.
find_program(SKEL_MPICH_MPIRUN mpirun.mpich)
find_library(SKEL_MPICH_LIBRARY mpich)
find_path(SKEL_MPICH_INCLUDE_DIR mpich/mpi.h)
if(NOT SKEL_MPICH_MPIRUN OR NOT SKEL_MPICH_LIBRARY OR NOT SKEL_MPICH_INCLUDE_DIR)
  message(STATUS "The tests under MPICH are left out: they need libmpich-dev and mpich")
  return()
endif()
skel_mpi_library(skel_mpich ${SKEL_MPICH_INCLUDE_DIR}/mpich ${SKEL_MPICH_LIBRARY})
# As one file, it compiles several times faster.
set_target_properties(skel_mpich PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
