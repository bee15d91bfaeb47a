#include "formats/samples.h"

#include "base/random.h"

#include <stdlib.h>

void put_text(steno_string *file, const char *text)
{
    steno_string_append(file, text, strlen(text));
}

void put_u32(steno_string *file, uint32_t value)
{
    steno_string_append(file, &value, sizeof value);
}

void put_u64(steno_string *file, uint64_t value)
{
    steno_string_append(file, &value, sizeof value);
}

void put_ramp(steno_string *file, float first, int count)
{
    for (int i = 0; i < count; i++)
        steno_string_append(file, &(float){first + (float)i}, sizeof(float));
}

const char *save(steno_string *file, const char *name)
{
    const char *path = support_temporary_path(name);
    assert_false(file->failed);
    support_write_file(path, file->items, file->count);
    steno_string_free(file);
    return path;
}

static float *read_values(const steno_tensor *tensor)
{
    float *values = support_allocate(steno_tensor_elements(tensor), sizeof *values);
    steno_tensor_read(tensor, 0, steno_tensor_elements(tensor), values);
    return values;
}

const steno_tensor *expect_ramp(const steno_checkpoint *checkpoint, const char *name, float first,
                                size_t count)
{
    const steno_tensor *tensor = steno_checkpoint_find(checkpoint, name);
    assert_non_null(tensor);
    assert_int_equal(steno_tensor_elements(tensor), count);
    float *values = read_values(tensor);
    for (size_t i = 0; i < count; i++)
        assert_true(values[i] == first + (float)i);
    free(values);
    return tensor;
}

void expect_token(const steno_checkpoint *checkpoint, int32_t id, const char *bytes, size_t size)
{
    const steno_piece piece = steno_vocabulary_piece(&checkpoint->vocabulary, id);
    assert_int_equal(piece.size, size);
    assert_memory_equal(piece.bytes, bytes, size);
}

void expect_keys(const steno_checkpoint *checkpoint, const char *expected)
{
    json_t *keys = json_loads(expected, 0, NULL);
    assert_non_null(keys);
    if (!json_equal(keys, checkpoint->keys))
        support_fail(__FILE__, __LINE__, json_dumps(checkpoint->keys, 0));
    json_decref(keys);
}

void expect_refusal(const char *path, steno_status status, const char *words)
{
    steno_checkpoint checkpoint;
    steno_error error = {0};
    const steno_status got = steno_checkpoint_open(&checkpoint, path, &error);
    support_expect_words(__FILE__, __LINE__, error.message, words);
    support_expect_words(__FILE__, __LINE__, error.message, path);
    assert_int_equal(got, status);
    assert_int_equal(checkpoint.files.count, 0);
    assert_int_equal(steno_checkpoint_open(&checkpoint, path, NULL), status);
}

void expect_every_cut_refused(const steno_string *file, const char *path)
{
    enum { LONGEST_SIGNATURE = 9 };
    for (size_t size = 0; size < file->count; size++) {
        assert_ok(steno_path_remove(path, &error)); /* replacing a file's contents can wait for the disk */
        support_write_file(path, file->items, size);
        expect_refusal(path, STENO_ERROR_FORMAT, size < LONGEST_SIGNATURE ? "it is" : "cut off");
    }
}

static void damage(uint8_t *bytes, size_t size, steno_random *random)
{
    static const uint8_t telling[] = {0, 1, 2, 8, 9, 0x7F, 0x80, 0xFF, '9', '-', '"'};
    for (int changes = steno_random_int(random, 1, 3); changes > 0; changes--) {
        const size_t at = steno_random_next(random) % size, run = steno_random_next(random) % 4 == 0 ? 8 : 1;
        const uint32_t choice = steno_random_next(random);
        memset(bytes + at, choice & 256 ? telling[choice % sizeof telling] : (uint8_t)choice,
               STENO_MIN(run, size - at));
    }
}

void expect_damage_survived(const steno_string *file, steno_reader *read)
{
    enum { TRIALS = 4000 };
    steno_random random = {.seed = 1};
    int refused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const size_t size = trial % 8 == 0 ? 1 + steno_random_next(&random) % file->count : file->count;
        uint8_t *bytes = support_allocate(size, 1);
        memcpy(bytes, file->items, size);
        damage(bytes, size, &random);
        steno_checkpoint checkpoint = {.keys = json_object()};
        steno_error error;
        if (read(&checkpoint, (steno_cursor){.at = bytes, .left = size}, &error) == STENO_OK) {
            for (size_t i = 0; i < checkpoint.tensors.count; i++)
                free(read_values(&checkpoint.tensors.items[i]));
        } else {
            json_t *message = json_string(error.message);
            assert_non_null(message);
            assert_null(strchr(error.message, '\n'));
            json_decref(message);
            refused++;
        }
        steno_checkpoint_close(&checkpoint);
        free(bytes);
    }
    assert_in_range(refused, 1, TRIALS - 1);
}
