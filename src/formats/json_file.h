/* The JSON files of a model's folder, as editors and Python save them. */
#ifndef STENO_FORMATS_JSON_FILE_H
#define STENO_FORMATS_JSON_FILE_H

#include "steno.h"

#include <jansson.h>

/* A file that holds one object. A byte-order mark is ignored, and NaN and Infinity are read as null.
 * Errors name the file. */
steno_status steno_json_file_read(json_t **object, const char *path, steno_error *error);

#endif
