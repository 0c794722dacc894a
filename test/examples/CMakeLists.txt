foreach(case IN ITEMS Outputs PearsonValues PearsonInput)
  add_test(NAME examples.${case} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_examples.py ${case})
  set_tests_properties(examples.${case} PROPERTIES ENVIRONMENT EXAMPLES=$<TARGET_FILE_DIR:pearson>)
endforeach()

# Debian's Pillow is for Debian's Python, which need not be the first on the PATH.
function(skel_has_pillow result program)
  execute_process(COMMAND ${program} -c "import PIL" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(SKEL_PYTHON_WITH_PILLOW python3 VALIDATOR skel_has_pillow REQUIRED)
add_test(NAME examples.Applications COMMAND ${SKEL_PYTHON_WITH_PILLOW} ${CMAKE_CURRENT_SOURCE_DIR}/test_applications.py)
set_tests_properties(examples.Applications PROPERTIES ENVIRONMENT EXAMPLES=$<TARGET_FILE_DIR:pearson>)

if(TARGET own_memory)
  add_test(NAME examples.OwnMemory COMMAND own_memory)
  set_tests_properties(examples.OwnMemory PROPERTIES SKIP_RETURN_CODE 77
    PASS_REGULAR_EXPRESSION "total: 999999\nbytes copied by skel: 0\n")
endif()

if(TARGET sort_and_norm)
  add_test(NAME examples.SortAndNorm COMMAND sort_and_norm)
  set_tests_properties(examples.SortAndNorm PROPERTIES SKIP_RETURN_CODE 77
    PASS_REGULAR_EXPRESSION "misplaced: 0\nnorm: 5.77.e.08\nbytes to and from the host: 0\n")
endif()
