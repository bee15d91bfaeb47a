/* Which tokens may come next: Whisper's filters, as rules for the `select` op. */
#ifndef STENO_MODELS_WHISPER_RULES_H
#define STENO_MODELS_WHISPER_RULES_H

#include "compute/ops.h"
#include "models/whisper/shape.h"
#include "text/bpe.h"

/* Sets the bit of each token that is never generated: control tokens, and the symbols that start speaker
 * tags and sound descriptions. `mask` is zeroed, with a bit for each token. */
steno_status steno_whisper_fill_mask(uint32_t *mask, const whisper_shape *shape, const steno_bpe *bpe,
                                     steno_error *error);

/* For the token after `generated`. The caller adds how to choose among those that are left.
 *
 * Whisper opens a segment and stops when it thinks that the window cuts that segment short. Where it is known
 * not to, that only costs another window: a segment that opens before position `whole_until` must have text.
 */
steno_select_rule steno_whisper_next_token_rule(const whisper_shape *shape, const int32_t *generated,
                                                int count, int whole_until);

/* Leaves only the control tokens of that rule's mask banned. */
void steno_whisper_allow_non_speech(steno_select_rule *rule, const whisper_shape *shape);

/* For the token after the start token. `allowed` is NULL for all. `boosts` has room for every language. */
steno_select_rule steno_whisper_language_rule(const whisper_shape *shape, const bool *allowed,
                                              steno_boost *boosts);

#endif
