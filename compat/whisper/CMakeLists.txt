steno_add_stand_in(whisper-cli cli.c common.c description.c transcription.c)
if(STENO_SERVER)
    steno_add_stand_in(whisper-server server.c common.c)
endif()
