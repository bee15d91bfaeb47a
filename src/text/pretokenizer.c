#include "text/pretokenizer.h"

#include "base/compiler.h"

#include <string.h>
#include <utf8proc.h>

typedef enum character_kind { NOTHING, LETTER, NUMBER, SPACE, SYMBOL } character_kind;

/* Of the first character. NOTHING is the end of the text, or bytes that are not UTF-8. */
static character_kind classify(const char *text, size_t size, size_t *width)
{
    utf8proc_int32_t code;
    const utf8proc_ssize_t read =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, &code);
    *width = read > 0 ? (size_t)read : 0;
    if (read <= 0)
        return NOTHING;
    const utf8proc_category_t category = utf8proc_category(code);
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO)
        return LETTER;
    if (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO)
        return NUMBER;
    const bool separator = category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
    return separator || (code >= '\t' && code <= '\r') || code == 0x85 ? SPACE : SYMBOL;
}

static size_t contraction_size(const char *text, size_t size)
{
    static const char *const contractions[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"};
    for (size_t i = 0; i < STENO_COUNT(contractions); i++) {
        const size_t length = strlen(contractions[i]);
        if (length <= size && memcmp(text, contractions[i], length) == 0)
            return length;
    }
    return 0;
}

size_t steno_pretokenize(const char *text, size_t size)
{
    const size_t contraction = contraction_size(text, size);
    if (size == 0 || contraction > 0)
        return contraction;

    /* One optional space, then a run of one kind. */
    size_t width, end = text[0] == ' ', last = 0;
    const character_kind kind = classify(text + end, size - end, &width);
    character_kind next = kind;
    while (next == kind && next != NOTHING) {
        last = end;
        end += width;
        next = classify(text + end, size - end, &width);
    }
    /* White space leaves its last character to the text that follows. */
    return kind == SPACE && next != NOTHING && last > 0 ? last : end;
}
