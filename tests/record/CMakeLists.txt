# A `reapcheck serve` fake stands in for the engine, except in the last.
add_python_test(record-worlds test_worlds.py)
add_python_test(record-confirm test_confirm.py)
add_python_test(record-engine test_engine.py LABELS engine)
