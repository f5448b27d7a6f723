foreach(part gaps guesses ports sentences steps verdicts sockets exit checks reported command limits
             time_limit)
  add_python_test(cli-${part} test_${part}.py)
endforeach()

add_executable(short-limit short_limit.c)
target_link_libraries(short-limit PRIVATE reapcheck_command)

add_executable(prober prober.c)
add_python_test(cli-valgrind test_valgrind.py LABELS plain)
