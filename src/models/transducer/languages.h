/* The languages of a transducer. A "place" is one in its blueprint's list. */
#ifndef STENO_MODELS_TRANSDUCER_LANGUAGES_H
#define STENO_MODELS_TRANSDUCER_LANGUAGES_H

#include "models/transducer/network.h"

/* Fills the blueprint's list: a locale for each prompt, or else what the pieces suggest, as no file says. */
steno_status steno_transducer_list_languages(steno_blueprint *blueprint, const conformer_shape *shape,
                                             steno_error *error);
steno_language_sense steno_transducer_language_sense(const conformer_shape *shape);

/* The family's `find_language`. */
int steno_transducer_find_language(const steno_network *head, steno_piece name);
/* For a place, or STENO_DETECT_LANGUAGE. */
int steno_transducer_prompt(const transducer_network *network, int language);
/* Of a model that cannot be told its language: the scripts that none of those allowed is written in. */
unsigned steno_transducer_shunned_scripts(const transducer_network *network, const steno_style *style);
/* The place of the last language that these tokens name, or else `otherwise`. */
int steno_transducer_tagged_language(const transducer_network *network, const steno_timed_token *tokens,
                                     size_t count, int otherwise);
/* NULL for STENO_DETECT_LANGUAGE. */
const char *steno_transducer_language_name(const transducer_network *network, int language);

#endif
