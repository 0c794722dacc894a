if(CMAKE_VERSION VERSION_LESS 3.25)
  set(Skel_FOUND FALSE)
  set(Skel_NOT_FOUND_MESSAGE "Skel needs CMake 3.25 or later")
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/SkelTargets.cmake")

# The cuda target is optional, both when Skel is built and where it is used.
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/SkelCudaTargets.cmake")
  find_package(CUDAToolkit QUIET)
  if(CUDAToolkit_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/SkelCudaTargets.cmake")
  endif()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/SkelFunctions.cmake")
