/* Whether a search's result can be believed, by the reference's measures. */
#ifndef STENO_MODELS_WHISPER_VERDICT_H
#define STENO_MODELS_WHISPER_VERDICT_H

#include "models/family.h"
#include "models/whisper/search.h"

typedef struct whisper_try {
    whisper_beam beam;
    float temperature;
    float avg_logprob, compression_ratio;
    bool loops;     /* its text compresses too well to be speech */
    bool is_unsure; /* its tokens are too unlikely */
} whisper_try;

/* Of a search that is over. */
steno_status steno_whisper_weigh(whisper_try *try, const whisper_search *search,
                                 const steno_vocabulary *vocabulary, const steno_tries *tries,
                                 steno_error *error);

bool steno_whisper_is_good(const whisper_try *try);
bool steno_whisper_is_silence(const whisper_try *try, const steno_tries *tries, float no_speech_prob);
bool steno_whisper_is_better(const whisper_try *try, const whisper_try *other);

#endif
