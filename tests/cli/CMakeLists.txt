foreach(part steps verdicts sockets command limits)
  add_python_test(cli-${part} test_${part}.py)
endforeach()
