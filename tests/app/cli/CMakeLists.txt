steno_add_test(quantity test_quantity.c)
