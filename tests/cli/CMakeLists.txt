foreach(part gaps guesses ports sentences steps verdicts sockets exit checks command limits)
  add_python_test(cli-${part} test_${part}.py)
endforeach()
