/* Sizing and loading. */
#include "models/transducer/network.h"

#include "base/error.h"
#include "models/transducer/languages.h"
#include "models/transducer/streaming.h"

#include <stdlib.h>
#include <string.h>

enum {
    FRAME_MS = 80,
    MOST_WINDOWS_IN_A_RUN = 16,
    FEWEST_JOBS = 8, /* short clips share a run */
    USUAL_LIVE_STREAMS = 16,
    ROWS_PER_STREAM = 8, /* in a run; streams with longer chunks are ready less often */
};

/* A lane that the model lacks has no rows. */
typedef struct capacities {
    conformer_capacity of[TRANSDUCER_LANES];
} capacities;

static uint64_t bytes_for(const capacities *chosen, const conformer_shape *shape,
                          const steno_backend *backend)
{
    uint64_t bytes = 0;
    for (int lane = 0; lane < TRANSDUCER_LANES; lane++)
        bytes +=
            chosen->of[lane].rows > 0 ? steno_conformer_encoder_bytes(shape, backend, chosen->of[lane]) : 0;
    return bytes;
}

static capacities capacities_for(int windows, int streams, const conformer_shape *shape)
{
    const bool ctc = shape->predictor_layers == 0;
    const int stream_rows = shape->streaming ? STENO_MAX(streams * ROWS_PER_STREAM, CONFORMER_MAX_CHUNK) : 0;
    return (capacities){{
        [TRANSDUCER_STREAMS] = {.rows = stream_rows, .streams = streams, .ctc = ctc},
        [TRANSDUCER_LIVE_WINDOWS] = {.rows = STENO_DIVIDE_UP(windows, 4) * CONFORMER_MAX_CLIP_ROWS,
                                     .ctc = ctc},
        [TRANSDUCER_WINDOWS] = {.rows = windows * CONFORMER_MAX_CLIP_ROWS, .ctc = ctc},
    }};
}

/* The most that fits. The least is run whatever it takes, unless the caller set a limit. */
static steno_status choose_capacities(capacities *chosen, const conformer_shape *shape,
                                      const steno_loader *loader, steno_limits limits, steno_error *error)
{
    const steno_backend *backend = loader->backend;
    const uint64_t memory = steno_loader_working_memory(loader, limits.memory);
    int windows = STENO_CLAMP(backend->batch_rows / CONFORMER_MAX_CLIP_ROWS, 1, MOST_WINDOWS_IN_A_RUN);
    int streams = limits.live_streams ? limits.live_streams : USUAL_LIVE_STREAMS;
    for (;;) {
        *chosen = capacities_for(windows, streams, shape);
        if (bytes_for(chosen, shape, backend) <= memory &&
            steno_conformer_encoder_fits(shape, backend, chosen->of[TRANSDUCER_WINDOWS]))
            return STENO_OK;
        if (windows > 1)
            windows--;
        else if (streams > STENO_MAX(limits.live_streams, 1))
            streams--;
        else
            break;
    }
    const uint64_t least = bytes_for(chosen, shape, backend);
    if (limits.memory == 0 || least <= limits.memory)
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_MEMORY,
                      "the model needs %llu MB of working memory, which is over the limit of %llu MB",
                      (unsigned long long)STENO_DIVIDE_UP(least, 1 << 20),
                      (unsigned long long)(limits.memory >> 20));
}

static steno_status offer_streaming(transducer_network *network, int streams, steno_error *error)
{
    const conformer_list *look_aheads = &network->shape.look_aheads;
    network->taken_slots = steno_arena_alloc(&network->arena, (size_t)streams, sizeof *network->taken_slots);
    if (!network->taken_slots)
        return STENO_FAIL_MEMORY(error);
    for (int i = 0; i < look_aheads->count; i++)
        network->chunks_ms[i] = (look_aheads->items[i] + 1) * FRAME_MS;
    network->head.streaming = &steno_transducer_streaming;
    network->head.chunks_ms = network->chunks_ms;
    network->head.chunk_count = look_aheads->count;
    network->head.max_live_streams = streams;
    return STENO_OK;
}

static steno_status load(transducer_network *network, steno_loader *loader, steno_limits limits,
                         steno_error *error)
{
    const conformer_shape *shape = &network->shape;
    network->blueprint = loader->blueprint;
    STENO_TRY(steno_conformer_shape_read(&network->shape, loader->blueprint->keys, "", error));
    STENO_TRY(steno_nemo_mel_open(&network->mel, shape->mels, error));
    if (!steno_pieces_read(&network->pieces, &loader->blueprint->source->vocabulary, shape->pieces))
        return STENO_FAIL_MEMORY(error);

    capacities chosen;
    STENO_TRY(choose_capacities(&chosen, shape, loader, limits, error));
    const bool has_beams = shape->predictor_layers > 0;
    network->head = (steno_network){
        /* One run's windows are decoded while the next run is encoded. */
        .max_jobs = STENO_MAX(2 * chosen.of[TRANSDUCER_WINDOWS].rows / CONFORMER_MAX_CLIP_ROWS, FEWEST_JOBS),
        .max_beam_size = has_beams ? STENO_MAX_BEAM_SIZE : 1,
        .has_alternatives = has_beams,
        .language_sense = steno_transducer_language_sense(shape),
    };
    if (shape->streaming)
        STENO_TRY(offer_streaming(network, chosen.of[TRANSDUCER_STREAMS].streams, error));
    network->has_gpu = strcmp(loader->backend->device, "cpu") != 0;
    const conformer_weights *weights = steno_conformer_weights_load(loader, &network->arena, shape);
    for (int lane = 0; lane < TRANSDUCER_LANES; lane++)
        if (chosen.of[lane].rows > 0)
            network->lanes[lane].encoder =
                steno_conformer_encoder_load(loader, &network->arena, weights, chosen.of[lane]);
    STENO_TRY(steno_loader_status(loader, error));
    return steno_transducer_decoder_load(&network->decoder, shape, &network->pieces, loader, limits.pool,
                                         error);
}

steno_status steno_transducer_load(steno_network **loaded, steno_loader *loader, steno_limits limits,
                                   steno_error *error)
{
    transducer_network *network = calloc(1, sizeof *network);
    if (!network)
        return STENO_FAIL_MEMORY(error);
    const steno_status status = load(network, loader, limits, error);
    if (status == STENO_OK)
        *loaded = &network->head;
    else
        steno_transducer_close(&network->head);
    return status;
}

void steno_transducer_close(steno_network *head)
{
    transducer_network *network = (transducer_network *)head;
    steno_transducer_decoder_close(&network->decoder);
    steno_pieces_free(&network->pieces);
    steno_nemo_mel_close(network->mel);
    steno_arena_free(&network->arena);
    free(network);
}

int steno_transducer_look_ahead(const transducer_network *network, int chunk_ms)
{
    return chunk_ms > 0 ? chunk_ms / FRAME_MS - 1 : network->shape.look_aheads.items[0];
}
