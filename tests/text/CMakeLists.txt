steno_add_test(bpe test_bpe.c)
steno_add_test(language test_language.c)
steno_add_test(utf8 test_utf8.c)
steno_add_test(wording test_wording.c)
