foreach(case IN ITEMS Outputs PearsonValues PearsonInput)
  add_test(NAME examples.${case} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_examples.py ${case})
  set_tests_properties(examples.${case} PROPERTIES ENVIRONMENT EXAMPLES=$<TARGET_FILE_DIR:pearson>)
endforeach()
