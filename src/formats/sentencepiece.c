/* The pieces of a SentencePiece `tokenizer.model`, a protobuf message that lists them by id. */
#include "formats/foreign.h"
#include "formats/protobuf.h"
#include "formats/reader.h"

/* Field numbers in sentencepiece_model.proto. */
enum { MODEL_PIECE = 1 };
enum { PIECE_TEXT = 1 };

steno_status steno_read_sentencepiece(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    const char *placeholder = steno_foreign_placeholder(file);
    if (placeholder)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "%s", placeholder);
    for (steno_protobuf_field f; steno_protobuf_next(&file, &f);) {
        if (f.number != MODEL_PIECE)
            continue;
        const steno_cursor text = steno_protobuf_find(f.payload, PIECE_TEXT);
        if (!steno_vocabulary_add(&checkpoint->vocabulary, text.at, text.left))
            return STENO_FAIL_MEMORY(error);
    }
    if (file.cut || checkpoint->vocabulary.ends.count == 0)
        return STENO_FAIL_DAMAGED(error, "it is not a whole SentencePiece model");
    return STENO_OK;
}
