foreach(part gaps guesses ports sentences steps verdicts sockets exit checks reported command limits)
  add_python_test(cli-${part} test_${part}.py)
endforeach()
