add_python_test(docs-links test_links.py LABELS plain)
add_python_test(docs-workflow test_workflow.py LABELS plain)
foreach(needs plain engine clients)
  add_suite_test(docs-examples-${needs} LABELS plain ${needs}
                 COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_examples.py ${needs})
endforeach()
