/* Models that load and run in milliseconds. Each function writes a file and gives its path. */
#ifndef STENO_TESTS_FAULTS_SMALL_MODELS_H
#define STENO_TESTS_FAULTS_SMALL_MODELS_H

typedef enum small_conformer { SMALL_TDT, SMALL_CTC, SMALL_NEMOTRON } small_conformer;

/* Whatever it hears, it says " w300 w301 w302." between 0 and 1 s. */
const char *small_whisper_write(const char *path);
/* Its weights are random, so it babbles words such as " w17". */
const char *small_conformer_write(const char *path, small_conformer kind);
/* Enough of whisper.cpp's layout for its reader, but no model. */
const char *small_ggml_path(void);

#endif
