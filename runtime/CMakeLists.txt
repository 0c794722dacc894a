# Each library is whole: a program links skel_cpu or skel_cuda, never both. They share compiled objects.
function(skel_runtime_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${name} PUBLIC SKEL_TRANSLATED)
  # A parent project with no build type would get a slow runtime.
  target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O2>)
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC skel_headers Threads::Threads)
endfunction()

function(skel_runtime_library kind gpu_objects)
  add_library(skel_${kind} STATIC $<TARGET_OBJECTS:skel_core_objects> $<TARGET_OBJECTS:${gpu_objects}>)
  add_library(Skel::${kind} ALIAS skel_${kind})
  set_target_properties(skel_${kind} PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib EXPORT_NAME ${kind} LINKER_LANGUAGE CXX)
  target_link_libraries(skel_${kind} PUBLIC skel_headers Threads::Threads)
endfunction()

skel_runtime_objects(skel_core_objects
  backend.cpp
  backends/host.cpp
  bound_container.cpp
  call_locks.cpp
  coherence.cpp
  cores.cpp
  devices.cpp
  entry_points.cpp
  execution.cpp
  extents.cpp
  farm.cpp
  fusion.cpp
  fusion_match.cpp
  interval_set.cpp
  machine.cpp
  machine_moves.cpp
  machine_process.cpp
  memory_pool.cpp
  memory_pressure.cpp
  merge_plan.cpp
  merger.cpp
  partition.cpp
  placement.cpp
  plan.cpp
  profiling/bounces.cpp
  profiling/profile.cpp
  profiling/recorder.cpp
  profiling/trace_file.cpp
  scan_relay.cpp
  settings.cpp
  stopwatch.cpp
  streaming/lane.cpp
  streaming/streamed_call.cpp
  team.cpp
  tuning/learner.cpp
  tuning/tuner.cpp
  uncached_stores.cpp
  windows.cpp)

skel_runtime_objects(skel_no_gpu_objects backends/no_gpu.cpp)
skel_runtime_library(cpu skel_no_gpu_objects)

if(CUDAToolkit_FOUND)
  skel_runtime_objects(skel_cuda_objects
    backends/cuda/context.cpp
    backends/cuda/driver.cpp
    backends/cuda/event_stopwatch.cpp
    backends/cuda/gpu.cpp
    backends/cuda/nvtx.cpp
    backends/cuda/queue.cpp
    backends/cuda/staging.cpp
    backends/cuda/stream.cpp)
  target_include_directories(skel_cuda_objects SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(skel_cuda_objects PUBLIC ${CMAKE_DL_LIBS})
  skel_runtime_library(cuda skel_cuda_objects)
  target_link_libraries(skel_cuda PUBLIC CUDA::cudart_static)
  set_target_properties(skel_cuda PROPERTIES SKEL_CUDA_VERSION ${CUDAToolkit_VERSION} EXPORT_PROPERTIES SKEL_CUDA_VERSION)
endif()

# Goes before skel_cpu or skel_cuda on the link line.
if(SKEL_MPI_LIBRARIES)
  add_library(skel_mpi STATIC
    backends/mpi/exchange.cpp
    backends/mpi/job.cpp
    backends/mpi/launch.cpp
    backends/mpi/node.cpp
    backends/mpi/remote_device.cpp
    backends/mpi/server.cpp
    backends/mpi/transfers.cpp
    backends/mpi/wire.cpp)
  add_library(Skel::mpi ALIAS skel_mpi)
  set_target_properties(skel_mpi PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib EXPORT_NAME mpi POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(skel_mpi PRIVATE SKEL_TRANSLATED OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_compile_options(skel_mpi PRIVATE $<$<CONFIG:>:-O2>)
  target_include_directories(skel_mpi PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(skel_mpi SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
  # By their paths, as the archive suits only the MPI that it was compiled for.
  target_link_libraries(skel_mpi PRIVATE skel_headers ${SKEL_MPI_LIBRARIES} ${CMAKE_DL_LIBS})
  target_link_options(skel_mpi INTERFACE LINKER:--undefined=skelStartMpi)
endif()
