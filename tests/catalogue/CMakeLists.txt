add_python_test(catalogue test_catalogue.py)
add_python_test(catalogue-leaky test_leaky.py)
add_python_test(catalogue-driver test_driver.py)
add_python_test(catalogue-repeat test_repeat.py LABELS long)
add_python_test(catalogue-valgrind test_valgrind.py LABELS long plain TIMEOUT 1500)

add_library(idle-cleanup MODULE idle_cleanup.c)
target_include_directories(idle-cleanup PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
set_target_properties(idle-cleanup PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                              ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_python_test(catalogue-broken-sandman test_broken_sandman.py LABELS plain)
