steno_add_test(silero test_silero.c)
steno_add_test(lstm test_lstm.c)
