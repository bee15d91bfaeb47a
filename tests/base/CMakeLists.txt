steno_add_test(pool test_pool.c)
