steno_add_model_test(engine_api test_api.c)
steno_add_test(engine_review test_review.c)
