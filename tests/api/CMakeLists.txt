add_cmocka_test(api SOURCES api.c LIBRARIES reapcheck Threads::Threads LABELS threads)
