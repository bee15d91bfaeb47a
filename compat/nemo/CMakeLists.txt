steno_add_stand_in(nemo-speech
    engine.c files.c main.c messages.c models.c serve.c sources.c transcribe.c ../text_file.c)
