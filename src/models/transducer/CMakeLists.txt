target_sources(steno_objects PRIVATE
    batch.c beam.c decoder.c greedy.c job.c languages.c network.c search.c streaming.c timing.c transcript.c
    transducer.c)
