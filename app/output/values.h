/* The values that all of the program's JSON is made of. Each maker gives NULL if memory ran out; whatever
 * takes a value owns it, and passes a NULL on, as `json_pack` does with "o". */
#ifndef STENO_APP_OUTPUT_VALUES_H
#define STENO_APP_OUTPUT_VALUES_H

#include "base/json.h"
#include "base/memory.h"
#include "steno.h"

#include <jansson.h>

/* Stray bytes become U+FFFD. */
void output_append_valid(steno_string *string, const char *text);

/* Likewise; NULL is null. */
json_t *value_string(const char *text);
/* With three and six decimals; null unless it is finite. */
json_t *value_time(double seconds);
json_t *value_score(float score);
json_t *value_tokens(const int32_t *ids, size_t count);
json_t *value_warning(const steno_warning *warning);

/* On one line. `flags` are Jansson's: JSON_EMBED leaves out an object's braces. */
void value_append(steno_string *out, json_t *value, size_t flags);

#endif
