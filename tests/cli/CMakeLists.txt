foreach(part steps verdicts sockets command hardship)
  add_python_test(cli-${part} test_${part}.py)
endforeach()
