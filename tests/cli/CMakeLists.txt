foreach(part gaps guesses sentences steps verdicts sockets exit command limits)
  add_python_test(cli-${part} test_${part}.py)
endforeach()
