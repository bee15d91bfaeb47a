steno_add_test(cpu_kernels test_kernels.c check_products.c check_rows.c trial.c)
steno_add_test(cpu_invariance test_invariance.c)
steno_add_test(cpu_copy test_copy.c)
steno_add_test(cpu_floor test_floor.c)
