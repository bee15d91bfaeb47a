/* What the Python package needs beside steno.h: the program's ways to find a model, read a recording and
 * write a transcript. It is private to the package, and steno/_native.py declares it again.
 *
 * Python runs its signal handlers inside any callback on the main thread, where ctypes would swallow the
 * KeyboardInterrupt. So log messages and warnings wait here until Python asks for them. */
#ifndef STENO_PYTHON_BRIDGE_H
#define STENO_PYTHON_BRIDGE_H

#include "steno.h"

/* For the strings that these functions hand out as `char *`. */
STENO_API void bridge_free(char *text);

/* ---- Log ------------------------------------------------------------------------------------------- */

/* The latest messages of every runtime. It lasts as long as the process. */
typedef struct bridge_log bridge_log;

/* NULL without memory. */
STENO_API bridge_log *bridge_log_open(void);
/* A `steno_log_callback`, whose `user` is the log. */
STENO_API void bridge_log_add(void *user, steno_log_level level, const char *message);
/* Takes out the oldest message, or gives false. */
STENO_API bool bridge_log_take(bridge_log *log, steno_log_level *level, char **message);

/* ---- Models ---------------------------------------------------------------------------------------- */

/* In bytes; both are 0 while another process is downloading the model. */
typedef void bridge_download_callback(uint64_t done, uint64_t total);

/* From what the program's `-m` takes to a path, downloading if need be. */
STENO_API steno_status bridge_find_model(char **path, const char *name, bool offline,
                                         bridge_download_callback *on_progress,
                                         bool (*is_cancelled)(void *user), steno_error *error);
/* The program's `cache_folder`; NULL if the environment names none. */
STENO_API void bridge_find_runtime_cache(char **path);

/* ---- Audio ----------------------------------------------------------------------------------------- */

typedef struct bridge_audio bridge_audio;

/* What to read of a recording; zeros are the usual track, and all of it. */
typedef struct bridge_part {
    int track;
    double offset, duration;
} bridge_part;

typedef struct bridge_audio_info {
    int sample_rate;
    double start_time;
    double duration; /* by the file's word; NaN if unknown */
} bridge_audio_info;

/* `name` is for sentences. */
STENO_API steno_status bridge_audio_open_file(bridge_audio **audio, const char *path, const char *name,
                                              const bridge_part *part, steno_error *error);
/* `bytes` must outlive the reading. */
STENO_API steno_status bridge_audio_open_memory(bridge_audio **audio, const void *bytes, size_t size,
                                                const char *name, const bridge_part *part,
                                                steno_error *error);
STENO_API void bridge_audio_close(bridge_audio *audio);
STENO_API void bridge_audio_get_info(const bridge_audio *audio, bridge_audio_info *info);
/* A block of mono samples, valid until the next call; `*count` is 0 at the end. */
STENO_API steno_status bridge_audio_read(bridge_audio *audio, const float **samples, size_t *count,
                                         steno_error *error);
/* The next report of damage, valid until the next read; NULL if there is none. */
STENO_API const steno_warning *bridge_audio_take_warning(bridge_audio *audio);

/* ---- Text ------------------------------------------------------------------------------------------ */

typedef struct bridge_document {
    const char *format; /* as the program's `--format` */
    const char *file, *model, *device;
    int max_line_width, max_line_count;
    double max_cue_duration;
    steno_transcript transcript; /* but for its text */
} bridge_document;

STENO_API steno_status bridge_write(char **text, const bridge_document *document, steno_error *error);

#endif
