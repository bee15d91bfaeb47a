target_sources(steno_objects PRIVATE fft.c filter_bank.c logarithm.c mel.c nemo_mel.c resampler.c)
