/* A loaded Parakeet or Nemotron, and the jobs that it has admitted. */
#ifndef STENO_MODELS_TRANSDUCER_NETWORK_H
#define STENO_MODELS_TRANSDUCER_NETWORK_H

#include "audio/nemo_mel.h"
#include "models/conformer/encoder.h"
#include "models/family.h"
#include "models/transducer/decoder.h"

#include <stdatomic.h>

/* The most urgent first. Each has an encoder of its own, so that it need not wait for another's run. */
enum { TRANSDUCER_STREAMS, TRANSDUCER_LIVE_WINDOWS, TRANSDUCER_WINDOWS, TRANSDUCER_LANES };

/* An encoder and the jobs that go through it, oldest first. */
typedef struct transducer_lane {
    conformer_encoder *encoder;
    struct transducer_job *jobs;
    struct transducer_job *last; /* or NULL if that has to be found */
    int count;
} transducer_lane;

typedef struct transducer_network {
    steno_network head;
    const steno_blueprint *blueprint;
    conformer_shape shape;
    steno_pieces pieces;
    steno_nemo_mel *mel;
    int chunks_ms[CONFORMER_MAX_LISTED];
    atomic_bool *taken_slots; /* of live streams, which open on any thread */
    steno_arena arena;

    /* The scheduler's. */
    transducer_lane lanes[TRANSDUCER_LANES];
    transducer_decoder decoder;
    bool has_gpu;
} transducer_network;

/* The family's functions of these names. */
steno_status steno_transducer_load(steno_network **loaded, steno_loader *loader, steno_limits limits,
                                   steno_error *error);
void steno_transducer_close(steno_network *head);
bool steno_transducer_admit(steno_network *head, steno_job *job_head);
steno_status steno_transducer_advance(steno_network *head, steno_error *error);
void steno_transducer_dismiss(steno_network *head, steno_job *job_head);
steno_status steno_transducer_time_stages(steno_network *head, int windows, int beams,
                                          steno_stage_times *times, steno_error *error);

/* In frames, for one of the network's chunks or for 0. */
int steno_transducer_look_ahead(const transducer_network *network, int chunk_ms);

#endif
