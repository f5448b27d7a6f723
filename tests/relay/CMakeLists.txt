# Most of these relay to a `reapcheck serve` fake, and so need no engine.
add_python_test(relay-ledger test_ledger.py)
add_python_test(relay-races test_races.py)
add_python_test(relay-engine-errors test_engine_errors.py)
add_python_test(relay-wire test_wire.py)
add_python_test(relay-engine test_engine.py LABELS engine)
add_python_test(relay-leaky test_leaky.py LABELS engine)
add_python_test(relay-clients test_clients.py LABELS engine clients)
