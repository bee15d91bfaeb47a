target_sources(steno_objects PRIVATE
    ballot.c bench.c endpointer.c feeder.c inspect.c listener.c live.c live_native.c live_windows.c model.c
    options.c pending.c recording.c review.c runtime.c scheduler.c segmenter.c settings.c stream.c tape.c
    timeline.c transcribe.c)
