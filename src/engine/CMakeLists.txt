target_sources(steno_objects PRIVATE
    ballot.c bench.c inspect.c listener.c model.c options.c pending.c recording.c review.c runtime.c
    scheduler.c segmenter.c settings.c stream.c tape.c timeline.c transcribe.c)
