/* Tokens in; candidates for the next token, or attention scores for word times, out.
 *
 * A run is a ragged batch: `begin`, then `feed` any mix of prefixes and single beams of any windows, `ask`
 * for candidates after some of those rows, and `run`. */
#ifndef STENO_MODELS_WHISPER_DECODER_H
#define STENO_MODELS_WHISPER_DECODER_H

#include "models/whisper/encoder.h"

enum {
    /* The self-attention cache is a pool of lanes. One holds the longest prefix, or all that a beam writes.
     */
    WHISPER_LANE_ROWS = WHISPER_MAX_TOKENS + 8,
    WHISPER_DECODER_BUCKETS = 6,
    WHISPER_SMALLEST_BUCKET = 8,
    WHISPER_DECODER_ROWS = WHISPER_SMALLEST_BUCKET << (WHISPER_DECODER_BUCKETS - 1),
};

typedef struct whisper_decoder {
    const whisper_shape *shape;
    steno_backend *backend;
    const int *contexts; /* the encoder's */
    /* Embeddings are looked up on the host, in the file: beam search has the tokens there anyway, and the
     * device is spared a second copy of its largest matrix. */
    const steno_tensor *token_embedding;
    float *position_embedding;

    steno_view embedded; /* input: [rows, width] */
    const steno_buffer *cache_rows, *key_rows, *self_groups, *cross_groups;
    const steno_buffer *asked_rows, *rules, *boosts;
    steno_view logits;              /* [questions, vocabulary] */
    const steno_buffer *selections; /* output */
    steno_view scores;              /* output: [alignment heads * WHISPER_LANE_ROWS, audio positions] */
    steno_view caches[WHISPER_MAX_LAYERS]; /* [lanes * WHISPER_LANE_ROWS, keys then values] */
    steno_program *programs[WHISPER_DECODER_BUCKETS], *alignment;

    /* The batch so far. */
    steno_counts counts;
    int key_count, boost_count;
    steno_group last_cross_group;
} whisper_decoder;

uint64_t steno_whisper_lane_bytes(const whisper_shape *shape, const steno_backend *backend);

/* A run may feed each lane once, and ask one question for each. `mask` is that of the `select` op. */
void steno_whisper_decoder_load(whisper_decoder *decoder, steno_loader *loader,
                                const whisper_encoder *encoder, int lanes, const uint32_t *mask);
void steno_whisper_decoder_free(whisper_decoder *decoder);

/* Of a lane that no job holds any longer. */
void steno_whisper_decoder_vacate(const whisper_decoder *decoder, int lane);

void steno_whisper_decoder_begin(whisper_decoder *decoder);
int steno_whisper_decoder_room(const whisper_decoder *decoder);
/* Adds `count` tokens, from `position` on, of a sequence that listens to store slot `slot`. `cache_rows` has
 * the cache row of each of its positions, these included. Returns the first token's row in the batch. */
int steno_whisper_decoder_feed(whisper_decoder *decoder, int slot, const int32_t *cache_rows, int position,
                               const int32_t *tokens, int count);
/* Returns the question's number. The rule's boosts are at `boosts`, and number at most the languages. */
int steno_whisper_decoder_ask(whisper_decoder *decoder, int row, steno_select_rule rule,
                              const steno_boost *boosts);

steno_status steno_whisper_decoder_run(whisper_decoder *decoder, steno_error *error);
const steno_selection *steno_whisper_decoder_answer(const whisper_decoder *decoder, int question);

/* Instead of `run`, for a batch of one sequence. */
steno_status steno_whisper_decoder_align(whisper_decoder *decoder, steno_error *error);
/* Of alignment head `head`, for each audio position. */
const float *steno_whisper_decoder_scores(const whisper_decoder *decoder, int head, int row);
steno_status steno_whisper_fail_not_finite(const whisper_decoder *decoder, steno_error *error);

#endif
