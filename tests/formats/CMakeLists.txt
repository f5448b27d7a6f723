foreach(part scenarios worlds reports labels)
  add_python_test(formats-${part} test_${part}.py)
endforeach()
