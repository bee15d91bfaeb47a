target_sources(steno_objects PRIVATE bpe.c language.c phrases.c pieces.c pretokenizer.c utf8.c vocabulary.c wording.c)
