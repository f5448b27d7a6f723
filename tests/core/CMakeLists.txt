foreach(part text doc http result rule scenario trace valgrind time_limit capacity)
  add_cmocka_test(core-${part} SOURCES ${part}.c LIBRARIES reapcheck_command)
endforeach()
