#include "base/memory.h"
#include "support/support.h"

#include <stdlib.h>

static void products_that_overflow_are_refused(void **state)
{
    (void)state;
    size_t product;
    assert_true(steno_size_multiply(SIZE_MAX / 3, 3, &product) && product == SIZE_MAX);
    assert_true(steno_size_multiply(SIZE_MAX, 0, &product) && product == 0);
    assert_false(steno_size_multiply(SIZE_MAX / 3 + 1, 3, &product));
}

static void arrays_grow_by_doubling_and_survive_a_refusal(void **state)
{
    (void)state;
    STENO_ARRAY(int) numbers = {0};
    int growths = 0;
    for (int i = 0; i < 1000; i++) {
        growths += numbers.count == numbers.capacity;
        assert_true(STENO_ARRAY_PUSH(&numbers, i));
    }
    assert_in_range(growths, 1, 11);
    assert_false(STENO_ARRAY_RESERVE(&numbers, SIZE_MAX));
    assert_false(STENO_ARRAY_RESERVE(&numbers, SIZE_MAX / 3));
    assert_int_equal(numbers.count, 1000);
    for (int i = 0; i < 1000; i++)
        assert_int_equal(numbers.items[i], i);
    free(numbers.items);
}

static void strings_stay_terminated_and_remember_a_failure(void **state)
{
    (void)state;
    steno_string string = {0};
    steno_string_append(&string, NULL, 0);
    assert_string_equal(string.items, "");
    steno_string_append(&string, "abc", 2);
    steno_string_format(&string, "%zu%s", (size_t)12, "é");
    assert_false(string.failed);
    steno_string_append(&string, "x", SIZE_MAX);
    steno_string_append(&string, "x", 1);
    assert_true(string.failed);
    assert_string_equal(string.items, "ab12é");
    assert_int_equal(string.count, 6);
    steno_string_free(&string);
}

static void arenas_give_zeroed_aligned_blocks(void **state)
{
    (void)state;
    steno_arena arena = {0};
    const char zeros[21] = {0};
    const char *block = steno_arena_alloc(&arena, 7, 3);
    assert_memory_equal(block, zeros, sizeof zeros);
    assert_int_equal((uintptr_t)block % 16, 0);
    assert_string_equal(steno_arena_copy(&arena, "abcdef", 3), "abc");
    assert_null(steno_arena_alloc(&arena, SIZE_MAX / 2, 4));
    assert_null(steno_arena_copy(&arena, "", SIZE_MAX));
    steno_arena_free(&arena);
    assert_null(arena.blocks);
}

static void pages_are_zeroed_and_aligned(void **state)
{
    (void)state;
    const size_t size = (5 << 20) + 1;
    for (int dense = 0; dense <= 1; dense++) {
        uint8_t *pages = steno_pages_alloc(size, dense);
        assert_non_null(pages);
        assert_int_equal((uintptr_t)pages % 4096, 0);
        assert_int_equal(pages[0] | pages[size - 1], 0);
        pages[0] = pages[size - 1] = 1;
        steno_pages_free(pages, size);
    }
    assert_null(steno_pages_alloc(SIZE_MAX / 2, false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_that_overflow_are_refused),
        cmocka_unit_test(arrays_grow_by_doubling_and_survive_a_refusal),
        cmocka_unit_test(strings_stay_terminated_and_remember_a_failure),
        cmocka_unit_test(arenas_give_zeroed_aligned_blocks),
        cmocka_unit_test(pages_are_zeroed_and_aligned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
