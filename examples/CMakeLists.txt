# g++ 12 sees overlapping copies in `"text" + std::string` where there are none.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)

foreach(example IN ITEMS dot_product dot_product_multiskel pearson prefix_sums saxpy word_frequencies)
  add_skel_executable(${example} ${example}.cpp)
endforeach()

# The tests compare each of these with its plain build, which is sequential.
function(skel_application name)
  add_skel_executable(${name} ${name}.cpp ${ARGN})
  add_executable(${name}_plain ${name}.cpp ${ARGN})
  target_link_libraries(${name}_plain PRIVATE Skel::headers)
  target_compile_options(${name}_plain PRIVATE -O0)
endfunction()

foreach(application IN ITEMS conjugate_gradients heat hydro mandelbrot matrix_product molecular_dynamics nbody osem sobel wave)
  skel_application(${application})
endforeach()

if(TARGET CUDA::cudart_static)
  add_skel_executable(own_memory own_memory.cpp)
  target_link_libraries(own_memory PRIVATE CUDA::cudart_static)
endif()

if(TARGET CUDA::cublas)
  add_skel_executable(sort_and_norm sort_and_norm.cpp sort_and_norm_libraries.cu)
  target_link_libraries(sort_and_norm PRIVATE CUDA::cublas)
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  skel_application(edge_loops edge_loops_main.f90)
endif()
