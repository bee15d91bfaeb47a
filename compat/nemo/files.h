/* The recordings that `nemo-speech transcribe` is given, and where their results go. */
#ifndef STENO_COMPAT_NEMO_FILES_H
#define STENO_COMPAT_NEMO_FILES_H

#include "nemo.h"

typedef struct nemo_file {
    const char *input;  /* absolute */
    const char *output; /* NULL: standard output */
} nemo_file;

typedef struct nemo_files {
    nemo_file *items;
    size_t count, capacity;
    bool is_folder;
    steno_arena arena;
} nemo_files;

/* A file, or the WAV files of a folder by name. Free them even after a failure. */
steno_status nemo_files_gather(nemo_files *files, const nemo_settings *settings, steno_error *error);
void nemo_files_free(nemo_files *files);

/* Refuses to replace a file without `--force`. `path` may be NULL. */
steno_status nemo_check_output(const char *path, const nemo_settings *settings, steno_error *error);

#endif
