/* A finished job as segments, words, and context for the next window. */
#ifndef STENO_MODELS_WHISPER_TRANSCRIPT_H
#define STENO_MODELS_WHISPER_TRANSCRIPT_H

#include "models/whisper/job.h"

/* `decoding` starts empty. Uses up the job's scores. */
steno_status steno_whisper_read_job(whisper_job *job, steno_decoding *decoding, steno_error *error);

#endif
