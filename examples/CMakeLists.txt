foreach(example IN ITEMS dot_product dot_product_multiskel pearson prefix_sums saxpy)
  add_skel_executable(${example} ${example}.cpp)
endforeach()
