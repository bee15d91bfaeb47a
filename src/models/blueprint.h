/* A model in steno's own terms, before any back end sees it: one set of names, checked shapes, and the keys
 * that give its dimensions. Loading, describing and converting all start here. */
#ifndef STENO_MODELS_BLUEPRINT_H
#define STENO_MODELS_BLUEPRINT_H

#include "formats/checkpoint.h"

typedef enum steno_role {
    STENO_ROLE_MATRIX,       /* may be quantised */
    STENO_ROLE_FLOAT_MATRIX, /* needs 16 bits at least */
    STENO_ROLE_GAIN,         /* of a norm; f32 */
    STENO_ROLE_PARAMETER,    /* biases and tables; f32 */
} steno_role;

typedef struct steno_blueprint_tensor {
    steno_tensor tensor;
    steno_role role;
} steno_blueprint_tensor;

/* All zeros is empty. It borrows from its checkpoint. */
typedef struct steno_blueprint {
    const struct steno_family *family;
    const steno_checkpoint *source;
    bool invented; /* `source` holds only keys, and the weights are random */
    const char *name;
    json_t *keys; /* as `convert` writes them, less the family's prefix */
    const char *const *languages;
    int language_count;
    bool can_translate;
    STENO_ARRAY(steno_blueprint_tensor) tensors;
    steno_arena arena;
    steno_error error; /* the first failure of `steno_blueprint_expect` */
} steno_blueprint;

/* Finds the checkpoint's family and has it fill the blueprint. Close it even after a failure. */
steno_status steno_blueprint_read(steno_blueprint *blueprint, const steno_checkpoint *checkpoint,
                                  steno_error *error);
/* The same for a checkpoint that has keys but no tensors: the weights are made up. */
steno_status steno_blueprint_invent(steno_blueprint *blueprint, const steno_checkpoint *checkpoint,
                                    steno_error *error);
void steno_blueprint_close(steno_blueprint *blueprint);

/* For families: takes the file's tensor `name_in_file` under the name, rank and shape of `expected`. Sizes
 * of 1 do not matter. */
void steno_blueprint_expect(steno_blueprint *blueprint, const char *name_in_file, steno_tensor expected,
                            steno_role role);

/* For families: a whole number of a configuration, what it may be, and its `int` within their shape. */
typedef struct steno_dimension {
    const char *key;
    size_t offset;
    int least, most;
    int step;
} steno_dimension;

steno_status steno_dimension_read(const steno_dimension *dimension, const json_t *value, void *shape,
                                  steno_error *error);

/* A new object with the key and value of each, or NULL. */
json_t *steno_dimensions_write(const steno_dimension *dimensions, size_t count, const void *shape);

/* The value of the key "<prefix><key>", or NULL. */
const json_t *steno_keys_find(const json_t *keys, const char *prefix, const char *key);

/* NULL if there is none of that name. */
const steno_blueprint_tensor *steno_blueprint_find(const steno_blueprint *blueprint, const char *name);
uint64_t steno_blueprint_parameters(const steno_blueprint *blueprint);
/* What a back end's precision comes to: AUTO follows the file. */
steno_precision steno_blueprint_precision(const steno_blueprint *blueprint, steno_precision precision);

#endif
