target_sources(steno_objects PRIVATE bpe.c language.c pretokenizer.c utf8.c vocabulary.c)
