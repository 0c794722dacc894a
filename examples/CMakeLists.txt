foreach(example IN ITEMS dot_product dot_product_multiskel pearson prefix_sums saxpy)
  add_skel_executable(${example} ${example}.cpp)
endforeach()
# g++ 12 sees overlapping copies in `"text" + std::string` where there are none.
target_compile_options(pearson PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
