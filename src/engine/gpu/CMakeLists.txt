target_sources(steno_objects PRIVATE
    checks.c choice.c examination.c gpu.c marker.c probe.c self_test.c shelf.c speed.c tenancy.c verdict.c)
