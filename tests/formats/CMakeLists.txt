foreach(part scenarios worlds reports baselines labels)
  add_python_test(formats-${part} test_${part}.py)
endforeach()
