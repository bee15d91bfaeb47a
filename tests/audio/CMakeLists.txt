steno_add_test(spectra test_spectra.c)
steno_add_test(resampler test_resampler.c)
steno_add_test(nemo_mel test_nemo_mel.c)
