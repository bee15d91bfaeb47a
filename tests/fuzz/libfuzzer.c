/* What libFuzzer calls. Beside its own flags the program takes --target=NAME and --seconds=N. Time is the
 * processor's throughout, so a busy machine neither shortens a run nor makes an input seem slow. */
#include "fuzz/targets.h"

#include "base/random.h"

#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { SLOWEST_INPUT_SECONDS = 10 };

int LLVMFuzzerInitialize(const int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

static const fuzz_target *target;
static double seconds; /* 0: no limit */

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

int LLVMFuzzerInitialize(const int *count, char ***words)
{
    for (int i = 1; i < *count; i++) {
        const char *word = (*words)[i];
        steno_cursor rest = {.at = (const uint8_t *)word, .left = strlen(word)};
        if (steno_cursor_skip(&rest, "--seconds="))
            seconds = strtod((const char *)rest.at, NULL);
        else if (steno_cursor_skip(&rest, "--target="))
            for (size_t j = 0; j < FUZZ_TARGET_COUNT; j++)
                target = steno_cursor_is(rest, fuzz_targets[j].name) ? &fuzz_targets[j] : target;
    }
    if (target)
        return 0;
    fputs("give --target=NAME, where NAME is a folder of tests/fuzz/inputs\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const double start = processor_seconds();
    steno_error error;
    fuzz_run(target, bytes, size, &error);
    const double end = processor_seconds();
    FUZZ_CHECK(end - start < SLOWEST_INPUT_SECONDS);
    if (seconds > 0 && end >= seconds)
        raise(SIGUSR1); /* on which libFuzzer prints its figures and ends */
    return 0;
}

/* ---- Mutating JSON. Most changes of a byte only break the syntax, which is Jansson's to check. ------ */

typedef struct span {
    size_t at, size;
} span;

/* The first value from a random place on; empty if there is none. */
static span find_value(const uint8_t *bytes, size_t size, steno_random *random)
{
    for (size_t at = 1 + steno_random_next(random) % size; at < size; at++) {
        if (bytes[at - 1] != ':' && bytes[at - 1] != '[' && bytes[at - 1] != ',')
            continue;
        json_error_t end;
        json_t *value =
            json_loadb((const char *)bytes + at, size - at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);
        const bool is_value = value && (size_t)end.position <= size - at;
        json_decref(value);
        if (is_value)
            return (span){at, (size_t)end.position};
    }
    return (span){0};
}

static void make_value(steno_string *value, const uint8_t *bytes, size_t size, span old, steno_random *random)
{
    static const char *const telling[] = {
        "null",
        "true",
        "false",
        "[]",
        "{}",
        "\"\"",
        "\"\\u0000\"",
        "\"\\n\"",
        "\"../x\"",
        "0",
        "-1",
        "0.5",
        "NaN",
        "1e308",
        "2147483647",
        "2147483648",
        "-2147483648",
        "4294967296",
        "9223372036854775807",
        "-9223372036854775808",
    };
    const span other = find_value(bytes, size, random);
    const int repeats = 1 << steno_random_int(random, 0, 9);
    switch (steno_random_next(random) % 7) {
    case 0:
        steno_string_format(value, "%d", steno_random_int(random, 0, 4) * repeats);
        break;
    case 1:
        steno_string_format(value, "%d", repeats + steno_random_int(random, -1, 1));
        break;
    case 2:
        steno_string_append(value, bytes + other.at, other.size);
        break;
    case 3: /* long, with characters of several sizes wherever it may be cut */
        for (int i = 0; i <= repeats; i++)
            steno_string_format(value, "%s%s", i ? "é語x" : "\"", i < repeats ? "" : "\"");
        break;
    case 4: /* in an array, more of the same */
        for (int i = 0; i <= repeats; i++)
            steno_string_format(value, "%s%.*s", i ? "," : "", (int)old.size, bytes + old.at);
        break;
    default:
        steno_string_format(value, "%s", telling[steno_random_next(random) % STENO_COUNT(telling)]);
    }
}

/* Gives the new size, or 0 if nothing was done. */
static size_t replace_value(uint8_t *bytes, size_t size, size_t capacity, steno_random *random)
{
    const span old = find_value(bytes, size, random);
    steno_string value = {0};
    make_value(&value, bytes, size, old, random);
    const size_t new_size = size - old.size + value.count;
    const bool fits = old.size > 0 && value.count > 0 && new_size <= capacity;
    if (fits) {
        memmove(bytes + old.at + value.count, bytes + old.at + old.size, size - old.at - old.size);
        memcpy(bytes + old.at, value.items, value.count);
    }
    steno_string_free(&value);
    return fits ? new_size : 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    steno_random random = {.seed = seed};
    const bool is_json = target->has_json && size > 0 && steno_random_next(&random) % 3 != 0;
    const size_t new_size = is_json ? replace_value(bytes, size, capacity, &random) : 0;
    return new_size > 0 ? new_size : LLVMFuzzerMutate(bytes, size, capacity);
}
