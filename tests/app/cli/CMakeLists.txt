steno_add_test(quantity test_quantity.c)
steno_add_test(child test_child.c)
