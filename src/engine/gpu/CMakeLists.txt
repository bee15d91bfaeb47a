target_sources(steno_objects PRIVATE
    cache.c checks.c choice.c examination.c gpu.c loading.c marker.c probe.c self_test.c speed.c verdict.c
    waves.c)
