/* A loaded Whisper model, and the batch of jobs that it is working on. */
#ifndef STENO_MODELS_WHISPER_NETWORK_H
#define STENO_MODELS_WHISPER_NETWORK_H

#include "models/whisper/job.h"
#include "text/bpe.h"

enum { WHISPER_USUAL_BEAMS = 5, WHISPER_MAX_LANES = 64 };

typedef struct whisper_network {
    steno_network head;
    /* Fixed at load, so any thread may read them. */
    const steno_checkpoint *checkpoint;
    whisper_shape shape;
    steno_mel *mel;
    steno_bpe *bpe;
    int lanes;

    /* The scheduler's. */
    whisper_encoder encoder;
    whisper_decoder decoder;
    whisper_job *jobs[WHISPER_MAX_JOBS]; /* oldest first */
    int job_count;
    uint64_t taken_slots, taken_lanes; /* a bit for each */
} whisper_network;

/* The family's functions of these names. */
steno_status steno_whisper_load(steno_network **loaded, steno_loader *loader, steno_limits limits,
                                steno_error *error);
void steno_whisper_close(steno_network *head);
bool steno_whisper_admit(steno_network *head, steno_job *job_head);
steno_status steno_whisper_advance(steno_network *head, steno_error *error);
void steno_whisper_dismiss(steno_network *head, steno_job *job_head);
steno_status steno_whisper_time_stages(steno_network *head, int windows, int beams, steno_stage_times *times,
                                       steno_error *error);

#endif
