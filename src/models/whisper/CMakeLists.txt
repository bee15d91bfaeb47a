target_sources(steno_objects PRIVATE
    batch.c block.c decoder.c encoder.c imitation.c job.c network.c published.c rules.c search.c
    shape.c slices.c tensors.c timing.c transcript.c verdict.c warping.c whisper.c words.c)
