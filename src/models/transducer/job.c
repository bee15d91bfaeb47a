#include "models/transducer/job.h"

#include "base/error.h"
#include "models/transducer/languages.h"

#include <stdlib.h>

enum {
    /* A greedy search that has fallen silent stays so, where a beam keeps the words that came second. */
    RETRY_BEAMS = 4,
    /* A streaming model says a word only some time after it has ended. */
    TAIL_FRAMES = 64,
};

transducer_job *steno_transducer_job_create(const transducer_network *network, const steno_style *style,
                                            int language, transducer_job_size size)
{
    const conformer_shape *shape = &network->shape;
    transducer_job *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job = (transducer_job){
        .network = network,
        .language = language,
        .prompt = steno_transducer_prompt(network, language),
        .look_ahead = steno_transducer_look_ahead(network, style->chunk_ms),
        .features = malloc((size_t)(size.frames + 1) * (size_t)shape->mels * sizeof(float)),
        .search = {.shape = shape,
                   .pieces = &network->pieces,
                   .phrases = style->phrases,
                   .shunned_scripts = steno_transducer_shunned_scripts(network, style),
                   .encoded =
                       malloc((size_t)(size.rows + 1) * steno_transducer_row_size(shape) * sizeof(float))},
    };
    if (size.beams > 0)
        job->beam = steno_beam_create(&job->search, size.beams);
    const bool can_search =
        size.beams > 0 ? job->beam != NULL : steno_greedy_open(&job->greedy, &job->search, size.rows);
    if (can_search && job->features && job->search.encoded)
        return job;
    steno_transducer_job_free(&job->head);
    return NULL;
}

void steno_transducer_job_free(steno_job *head)
{
    transducer_job *job = (transducer_job *)head;
    if (!job)
        return;
    if (job->stream.taken)
        atomic_store(job->stream.taken, false);
    steno_wording_free(&job->stream.wording);
    steno_greedy_close(&job->greedy);
    steno_beam_free(job->beam);
    free(job->search.encoded);
    free(job->features);
    free(job);
}

/* ---- Windows --------------------------------------------------------------------------------------- */

static int beams_for(const steno_network *network, const steno_window *window)
{
    const steno_style *style = &window->style;
    const int beams = window->is_retry ? STENO_MAX(style->beam_size, RETRY_BEAMS) : style->beam_size;
    return network->has_alternatives && (beams > 1 || style->alternatives > 0) ? beams : 0;
}

/* Silence follows only for a model without statistics of the whole clip, which it would spoil. */
static void compute_features(transducer_job *job, const steno_window *window)
{
    static const float silence[STENO_MEL_HOP] = {0};
    const transducer_network *network = job->network;
    const size_t mels = (size_t)network->shape.mels;
    steno_nemo_mel_stream signal = {0};
    size_t frames = steno_nemo_mel_push(network->mel, &signal, window->clip.samples, window->clip.count,
                                        window->gain, job->features);
    for (size_t i = window->clip.count / STENO_MEL_HOP; i < (size_t)job->frames; i++)
        frames += steno_nemo_mel_push(network->mel, &signal, silence, STENO_MEL_HOP, 1,
                                      job->features + frames * mels);
    steno_nemo_mel_finish(network->mel, &signal, job->features + frames * mels);
    if (!network->shape.streaming)
        steno_nemo_mel_normalise(network->mel, job->features, (size_t)job->frames,
                                 window->style.as_reference);
}

steno_status steno_transducer_create_window(const steno_network *head, const steno_window *window,
                                            steno_job **created, steno_error *error)
{
    const transducer_network *network = (const transducer_network *)head;
    const int tail = network->shape.streaming && !window->style.as_reference ? TAIL_FRAMES : 0;
    const int frames = STENO_MIN((int)(window->clip.count / STENO_MEL_HOP) + tail, CONFORMER_MAX_FRAMES);
    const transducer_job_size size = {
        .frames = frames,
        .rows = (int)steno_conformer_subsampled(&network->shape, frames),
        .beams = beams_for(head, window),
    };
    transducer_job *job = steno_transducer_job_create(network, &window->style, window->language, size);
    if (!job)
        return STENO_FAIL_MEMORY(error);
    job->alternatives = window->style.alternatives;
    job->is_retry = window->is_retry;
    job->wants_scores = window->style.wants_scores && network->shape.predictor_layers == 0;
    job->samples = window->clip.count;
    job->frames = frames;
    compute_features(job, window);
    *created = &job->head;
    return STENO_OK;
}
