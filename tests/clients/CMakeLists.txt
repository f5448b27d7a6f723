add_python_test(clients-life-cycles test_life_cycles.py LABELS clients plain)
add_python_test(clients-stock-leaks test_stock_leaks.py LABELS clients plain)
add_python_test(clients-strix test_strix.py Quick LABELS clients plain)
add_python_test(clients-strix-logins test_strix.py Patient LABELS clients plain)
