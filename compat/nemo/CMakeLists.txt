steno_add_stand_in(nemo-speech
    cues.c engine.c files.c main.c messages.c models.c serve.c sources.c transcribe.c transcript.c ../text_file.c)
