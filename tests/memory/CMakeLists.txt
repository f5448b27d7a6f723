# A sanitizer brings its own malloc, which failing-malloc would hide. The coverage runtime crashes
# when one of its own allocations fails, and spoils the counts.
if(NOT REAPCHECK_SANITIZE AND NOT CMAKE_C_FLAGS MATCHES "--coverage")
  add_library(failing-malloc SHARED failing_malloc.c)
  set_target_properties(failing-malloc PROPERTIES C_VISIBILITY_PRESET default)
  add_python_test(memory-command test_command.py LABELS plain)

  # It has no cmocka label, which would run it under Valgrind: a stopped fake's memory is lost.
  add_executable(test-memory-library test_library.c)
  target_include_directories(test-memory-library PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test-memory-library PRIVATE failing-malloc reapcheck PkgConfig::UV
                                                    PkgConfig::CMOCKA)
  add_suite_test(memory-library COMMAND test-memory-library LABELS plain)
endif()
