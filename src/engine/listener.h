/* Puts a caller's samples on a tape at 16 kHz, and marks which chunks are speech.
 *
 * The VAD hears them in *stretches* of up to 4 s. With a crew several are out at once: they are encoded
 * side by side, judged one after another, and their marks reach the tape some time after their samples. */
#ifndef STENO_ENGINE_LISTENER_H
#define STENO_ENGINE_LISTENER_H

#include "engine/balance.h"
#include "engine/converter.h"

/* All zeros is closed. */
typedef struct steno_listener {
    steno_balance balance;
    steno_converter converter;
    steno_silero_state *vad;   /* or NULL */
    steno_silero *own_network; /* if the options name a file */
    steno_crew crew;
    struct steno_stretch *stretches; /* a ring */
    size_t stretch_count, sent, collected;

    /* As of the last chunk that was sent. */
    int64_t position;                    /* of its end */
    float context[STENO_SILERO_CONTEXT]; /* what the VAD heard last */
    float loudest;                       /* the greatest recent chunk power, fading */
    float latest;                        /* the same, fading quickly */
    float offset;                        /* of the samples from zero */
    float hush;                          /* chunks of no more power than this hold nothing */
    int hushed; /* how many such chunks came last, up to the number at which the VAD rests */

    /* As of the last chunk that was collected. */
    float threshold;
    bool in_speech;
    int64_t speech; /* samples of it so far */
    /* Speech with no pause of `shortest_pause` in it is a run. One under `shortest_run` loses its marks. */
    int64_t shortest_run, shortest_pause;
    steno_span run; /* the one that has not ended, or an empty span */
} steno_listener;

/* Close it even after a failure. */
steno_status steno_listener_open(steno_listener *listener, steno_crew crew, const steno_silero *built_in,
                                 const steno_stream_options *options, steno_error *error);
void steno_listener_close(steno_listener *listener);

steno_status steno_listener_write(steno_listener *listener, steno_tape *tape, const float *samples,
                                  size_t count, steno_error *error);
/* Puts on the tape the samples and marks that the crew has ready. */
steno_status steno_listener_collect(steno_listener *listener, steno_tape *tape, steno_error *error);
/* Puts on the tape whatever is held back, and settles all its marks. */
steno_status steno_listener_drain(steno_listener *listener, steno_tape *tape, steno_error *error);
/* No mark before this position will change. */
int64_t steno_listener_settled(const steno_listener *listener, const steno_tape *tape);

#endif
