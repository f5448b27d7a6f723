add_python_test(clients-life-cycles test_life_cycles.py LABELS clients plain)
add_python_test(clients-stock-leaks test_stock_leaks.py LABELS clients plain)
add_python_test(clients-strix test_strix.py LABELS clients plain)
