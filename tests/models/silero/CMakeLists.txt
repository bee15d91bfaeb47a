steno_add_test(silero test_silero.c)
