/* Sizing and loading. */
#include "models/whisper/network.h"

#include "base/error.h"
#include "models/whisper/rules.h"

#include <stdlib.h>

typedef struct batch_capacity {
    int jobs, lanes;
    int encoded_together;
} batch_capacity;

static batch_capacity capacity_for(int jobs, int beam_size, const whisper_shape *shape,
                                   const steno_backend *backend)
{
    const size_t widest_row = (size_t)STENO_MAX(shape->encoder.hidden, 3 * shape->width) *
                              (size_t)steno_dtype_describe(backend->activation_type)->block_bytes;
    const size_t rows = STENO_MIN((size_t)backend->batch_rows, backend->max_buffer_bytes / widest_row);
    int together = WHISPER_MAX_ENCODED_TOGETHER;
    while (together > 1 && (together > jobs || (size_t)together * WHISPER_AUDIO_POSITIONS > rows))
        together /= 2;
    const int lanes = jobs * (1 + STENO_MAX(beam_size, WHISPER_USUAL_BEAMS));
    return (batch_capacity){jobs, STENO_MIN(lanes, WHISPER_MAX_LANES), together};
}

static uint64_t bytes_for(batch_capacity capacity, const whisper_shape *shape, const steno_backend *backend)
{
    const uint64_t slot_values = (uint64_t)WHISPER_AUDIO_POSITIONS * shape->decoder.layers * 2 * shape->width;
    return capacity.jobs * slot_values * backend->store_element_size +
           capacity.lanes * steno_whisper_lane_bytes(shape, backend) +
           capacity.encoded_together * steno_whisper_encoder_bytes(shape, backend);
}

/* The largest batch that fits. One window is run whatever it takes, unless the caller set a limit. */
static steno_status choose_capacity(batch_capacity *chosen, const whisper_shape *shape,
                                    const steno_loader *loader, steno_limits limits, steno_error *error)
{
    const steno_backend *backend = loader->backend;
    const uint64_t memory = steno_loader_working_memory(loader, limits.memory);
    for (int jobs = WHISPER_MAX_JOBS; jobs > 0; jobs--) {
        *chosen = capacity_for(jobs, limits.beam_size, shape, backend);
        if (bytes_for(*chosen, shape, backend) <= memory)
            return STENO_OK;
    }
    const uint64_t least = bytes_for(*chosen, shape, backend);
    if (limits.memory == 0 || least <= limits.memory)
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_MEMORY,
                      "one window needs %llu MB of working memory, which is over the limit of %llu MB",
                      (unsigned long long)STENO_DIVIDE_UP(least, 1 << 20),
                      (unsigned long long)(limits.memory >> 20));
}

static steno_status load_decoder(whisper_network *network, steno_loader *loader, steno_error *error)
{
    uint32_t *mask = calloc((size_t)STENO_DIVIDE_UP(network->shape.vocabulary, 32), sizeof *mask);
    if (!mask)
        return STENO_FAIL_MEMORY(error);
    const steno_status status = steno_whisper_fill_mask(mask, &network->shape, network->bpe, error);
    if (status == STENO_OK)
        steno_whisper_decoder_load(&network->decoder, loader, &network->encoder, network->lanes, mask);
    free(mask);
    return status;
}

static steno_status load(whisper_network *network, steno_loader *loader, steno_limits limits,
                         steno_error *error)
{
    const whisper_shape *shape = &network->shape;
    network->checkpoint = loader->blueprint->source;
    STENO_TRY(steno_whisper_shape_read(&network->shape, loader->blueprint->keys, "", error));
    STENO_TRY(steno_mel_open(&network->mel, shape->mels, error));
    STENO_TRY(
        steno_bpe_open(&network->bpe, &network->checkpoint->vocabulary, shape->special.end_of_text, error));

    batch_capacity capacity;
    STENO_TRY(choose_capacity(&capacity, shape, loader, limits, error));
    network->lanes = capacity.lanes;
    network->head = (steno_network){.max_jobs = capacity.jobs,
                                    .max_beam_size = STENO_MIN(capacity.lanes - 1, STENO_MAX_BEAM_SIZE)};
    steno_whisper_encoder_load(&network->encoder, loader, shape, capacity.encoded_together, capacity.jobs);
    STENO_TRY(load_decoder(network, loader, error));
    return steno_loader_status(loader, error);
}

steno_status steno_whisper_load(steno_network **loaded, steno_loader *loader, steno_limits limits,
                                steno_error *error)
{
    whisper_network *network = calloc(1, sizeof *network);
    if (!network)
        return STENO_FAIL_MEMORY(error);
    const steno_status status = load(network, loader, limits, error);
    if (status == STENO_OK)
        *loaded = &network->head;
    else
        steno_whisper_close(&network->head);
    return status;
}

void steno_whisper_close(steno_network *head)
{
    whisper_network *network = (whisper_network *)head;
    steno_whisper_decoder_free(&network->decoder);
    steno_bpe_close(network->bpe);
    steno_mel_close(network->mel);
    free(network);
}
