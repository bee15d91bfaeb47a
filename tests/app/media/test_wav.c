/* The WAV decoder, and through it what the reader does for every format. */
#include "sound.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RATE = 16000, PCM = 1, FLOAT = 3 };

typedef struct wav_recipe {
    int encoding, bits, channels, count; /* 0: PCM, 16, 1, three seconds */
    int rate;                            /* 0: RATE */
    bool is_big_endian, is_rf64, is_extensible, has_extra_chunks;
    bool has_wrong_size;
    uint32_t wrong_size;
    double (*sample)(int index, int channel); /* NULL: the signal */
} wav_recipe;

static const media_options whole = {0};

static void put(steno_string *file, const wav_recipe *recipe, uint64_t value, int size)
{
    for (int i = 0; i < size; i++) {
        const uint8_t byte = (uint8_t)(value >> 8 * (recipe->is_big_endian ? size - 1 - i : i));
        steno_string_append(file, &byte, 1);
    }
}

static void put_chunk(steno_string *file, const wav_recipe *recipe, const char *name, uint64_t size)
{
    steno_string_append(file, name, 4);
    put(file, recipe, size, 4);
}

static void put_sample(steno_string *file, const wav_recipe *recipe, double value)
{
    uint64_t bits = 0;
    const float narrow = (float)value;
    if (recipe->encoding == PCM)
        bits = (uint64_t)(llround(ldexp(value, recipe->bits - 1)) + (recipe->bits == 8 ? 128 : 0));
    else
        memcpy(&bits, recipe->bits == 32 ? (const void *)&narrow : &value, (size_t)recipe->bits / 8);
    put(file, recipe, bits, recipe->bits / 8);
}

static void put_format(steno_string *file, const wav_recipe *recipe)
{
    const uint64_t block = (uint64_t)recipe->channels * (uint64_t)recipe->bits / 8;
    put_chunk(file, recipe, "fmt ", recipe->is_extensible ? 40 : 16);
    put(file, recipe, recipe->is_extensible ? 0xFFFE : (uint64_t)recipe->encoding, 2);
    put(file, recipe, (uint64_t)recipe->channels, 2);
    put(file, recipe, (uint64_t)recipe->rate, 4);
    put(file, recipe, (uint64_t)recipe->rate * block, 4);
    put(file, recipe, block, 2);
    put(file, recipe, (uint64_t)recipe->bits, 2);
    if (!recipe->is_extensible)
        return;
    put(file, recipe, 22, 2);
    put(file, recipe, (uint64_t)recipe->bits, 2);
    put(file, recipe, (1U << recipe->channels) - 1, 4);
    put(file, recipe, (uint64_t)recipe->encoding, 4);
    steno_string_append(file, "\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71", 12);
}

static steno_string make_wav(wav_recipe recipe)
{
    recipe.encoding = recipe.encoding ? recipe.encoding : PCM;
    recipe.bits = recipe.bits ? recipe.bits : 16;
    recipe.channels = recipe.channels ? recipe.channels : 1;
    recipe.count = recipe.count ? recipe.count : 3 * RATE;
    recipe.rate = recipe.rate ? recipe.rate : RATE;
    const uint64_t size = (uint64_t)recipe.count * (uint64_t)(recipe.channels * recipe.bits / 8);
    steno_string file = {0};
    put_chunk(&file, &recipe, recipe.is_big_endian ? "RIFX" : recipe.is_rf64 ? "RF64" : "RIFF", size + 36);
    steno_string_format(&file, "WAVE");
    if (recipe.is_rf64) {
        put_chunk(&file, &recipe, "ds64", 24);
        for (int i = 0; i < 3; i++)
            put(&file, &recipe, size, 8);
    }
    if (recipe.has_extra_chunks) { /* longer than the source's head, and of odd size */
        put_chunk(&file, &recipe, "JUNK", 70001);
        steno_string_format(&file, "%70001s%c", "", 0);
    }
    put_format(&file, &recipe);
    put_chunk(&file, &recipe, "data",
              recipe.is_rf64          ? UINT32_MAX
              : recipe.has_wrong_size ? recipe.wrong_size
                                      : size);
    for (int i = 0; i < recipe.count; i++)
        for (int channel = 0; channel < recipe.channels; channel++)
            put_sample(&file, &recipe,
                       recipe.sample ? recipe.sample(i, channel) : sound_signal((double)i / RATE));
    if (recipe.has_extra_chunks) {
        steno_string_append(&file, "", size & 1);
        put_chunk(&file, &recipe, "id3 ", 400);
        steno_string_format(&file, "%400s", "cover");
    }
    return file;
}

/* Only the first `size` bytes, if there are more. */
static void write_cut_wav(wav_recipe recipe, size_t size)
{
    steno_string file = make_wav(recipe);
    support_write_file(support_temporary_path("a.wav"), file.items, STENO_MIN(size, file.count));
    steno_string_free(&file);
}

static sound read_wav(wav_recipe recipe, sound_way way, media_options options)
{
    write_cut_wav(recipe, SIZE_MAX);
    return sound_read("a.wav", way, options);
}

static double every_value(int index, int channel)
{
    return (index + channel - 32768) / 32768.0;
}

static void sixteen_bits_are_exact(void **state)
{
    (void)state;
    const sound read = read_wav((wav_recipe){.count = 65536, .sample = every_value}, AS_FILE, whole);
    assert_int_equal(read.count, 65536);
    assert_true(read.info.sample_rate == RATE && read.info.channels == 1 && read.info.duration == 4.096);
    for (int i = 0; i < 65536; i++)
        assert_true(read.samples[i] == (float)(i - 32768) / 32768);
}

static void every_layout_gives_the_signal(void **state)
{
    (void)state;
    const wav_recipe recipes[] = {
        {.bits = 8, .count = 3 * RATE + 1, .has_extra_chunks = true},
        {.bits = 24, .channels = 3, .is_big_endian = true},
        {.bits = 32, .is_extensible = true},
        {.encoding = FLOAT, .bits = 32, .channels = 2, .is_big_endian = true},
        {.encoding = FLOAT, .bits = 64, .is_extensible = true},
        {.is_rf64 = true, .has_extra_chunks = true},
        {.has_wrong_size = true, .wrong_size = 0},
        {.has_wrong_size = true, .wrong_size = UINT32_MAX},
        {.has_wrong_size = true, .wrong_size = 0x7FFFF000},
        {.has_wrong_size = true, .wrong_size = 4096},
        {.bits = 24, .channels = 2, .has_wrong_size = true, .wrong_size = 70001},
    };
    for (size_t i = 0; i < STENO_COUNT(recipes); i++) {
        for (sound_way way = 0; way < SOUND_WAYS; way++) {
            const sound read = read_wav(recipes[i], way, whole);
            assert_int_equal(read.count, recipes[i].count ? recipes[i].count : 3 * RATE);
            assert_int_equal(read.warning_count, 0);
            assert_true(sound_error(&read, 0, 3, 0, 1) < (recipes[i].bits == 8 ? 1e-2 : 1e-4));
            assert_true(way == AS_PIPE || read.info.duration == (double)read.count / RATE);
        }
    }
}

static void joined_files_are_read_to_the_end(void **state)
{
    (void)state;
    write_cut_wav((wav_recipe){.bits = 24, .count = 3 * RATE + 1, .has_extra_chunks = true}, SIZE_MAX);
    sound_shell("cp a.wav first.wav");
    write_cut_wav((wav_recipe){0}, SIZE_MAX);
    sound_shell("cat first.wav a.wav a.wav > joined.wav");
    write_cut_wav((wav_recipe){.channels = 2}, SIZE_MAX);
    sound_shell("cat first.wav a.wav > unlike.wav");
    for (sound_way way = 0; way < SOUND_WAYS; way++) {
        sound read = sound_read("joined.wav", way, (media_options){.offset = 6.5});
        assert_int_equal(read.count, 5 * RATE / 2 + 1);
        assert_true(sound_error(&read, 6.5, 9, 6 + 1.0 / RATE, 1) < 1e-4);
        assert_fails(sound_try(&read, "unlike.wav", way, whole, &error), STENO_ERROR_UNSUPPORTED, "joined");
        assert_true(read.count > 0);
    }
}

static void telephone_encodings_equal_ffmpegs(void **state)
{
    (void)state;
    write_cut_wav((wav_recipe){.count = 65536, .sample = every_value}, SIZE_MAX);
    for (int i = 0; i < 2; i++) {
        sound_shell("ff -i a.wav -c pcm_%s law.wav; ff -i law.wav linear.wav", i ? "alaw" : "mulaw");
        const sound law = sound_read("law.wav", AS_FILE, whole),
                    linear = sound_read("linear.wav", AS_FILE, whole);
        assert_int_equal(law.count, 65536);
        assert_memory_equal(law.samples, linear.samples, law.count * sizeof(float));
    }
}

static void offset_and_duration_are_exact(void **state)
{
    (void)state;
    const wav_recipe recipe = {.count = 8 * RATE, .has_extra_chunks = true};
    const sound all = read_wav(recipe, AS_FILE, whole);
    for (sound_way way = 0; way < SOUND_WAYS; way++) {
        sound part = sound_read("a.wav", way, (media_options){.offset = 80001.0 / RATE, .duration = 1.5});
        assert_int_equal(part.count, 24000);
        assert_memory_equal(part.samples, all.samples + 80001, part.count * sizeof(float));
        assert_true(part.info.start_time == 80001.0 / RATE && part.info.duration == 1.5);
        assert_int_equal(sound_read("a.wav", way, (media_options){.offset = 7, .duration = INFINITY}).count,
                         RATE);
        assert_fails(sound_try(&part, "a.wav", way, (media_options){.offset = 8}, &error),
                     STENO_ERROR_ARGUMENT, "past the end");
        assert_fails(sound_try(&part, "a.wav", way, (media_options){.offset = 1e300}, &error),
                     STENO_ERROR_ARGUMENT, "past the end");
    }
}

static double right_only(int index, int channel)
{
    return channel == 1 ? sound_signal((double)index / RATE) : 0;
}

static double centre_only(int index, int channel)
{
    return right_only(index, channel - 1);
}

static double opposed_with_offset(int index, int channel)
{
    return sound_signal((double)index / RATE) * (channel ? -1 : 1) + 0.4;
}

static double opposed_for_a_while(int index, int channel)
{
    return sound_signal((double)index / RATE) * (channel && index / (8 * RATE) == 1 ? -1 : 1);
}

static void wiring_does_not_cancel_the_sound(void **state)
{
    (void)state;
    sound read = read_wav((wav_recipe){.channels = 2, .sample = right_only}, AS_FILE, whole);
    assert_true(sound_error(&read, 0, 3, 0, 0.5) < 1e-4);
    read =
        read_wav((wav_recipe){.channels = 6, .is_extensible = true, .sample = centre_only}, AS_FILE, whole);
    assert_true(sound_error(&read, 0, 3, 0, 2.0 / 7) < 1e-4);
    read = read_wav((wav_recipe){.channels = 2, .sample = opposed_with_offset}, AS_FILE, whole);
    assert_true(sound_error(&read, 0, 3, 0, 1) < 1e-4);
    /* Recordings that were joined. */
    read = read_wav((wav_recipe){.channels = 2, .count = 24 * RATE, .sample = opposed_for_a_while}, AS_FILE,
                    whole);
    for (int part = 0; part < 3; part++)
        assert_true(sound_error(&read, 8 * part + 0.3, 8 * part + 7.7, 0, 1) < 1e-4);
}

static void channels_can_be_kept_apart(void **state)
{
    (void)state;
    const sound read = read_wav((wav_recipe){.channels = 3, .sample = every_value}, AS_FILE,
                                (media_options){.split_channels = true});
    assert_int_equal(read.info.channels, 3);
    for (int i = 0; i < 3 * 3 * RATE; i++)
        assert_true(read.samples[i] == (float)every_value(i / 3, i % 3));
}

static double spoilt_every_two_seconds(int index, int channel)
{
    const double spoilt[] = {NAN, INFINITY, -1e30};
    return index % (2 * RATE) < 3 && channel == 0 ? spoilt[index % (2 * RATE)] : 0.5;
}

static void samples_that_are_not_finite_become_silence(void **state)
{
    (void)state;
    const wav_recipe recipe = {FLOAT, 32, 2, 30 * RATE, .sample = spoilt_every_two_seconds};
    const sound read = read_wav(recipe, AS_FILE, whole);
    for (size_t i = 0; i < read.count; i++)
        assert_true(read.samples[i] == (i % ((size_t)2 * RATE) < 3 ? 0.25F : 0.5F));
    assert_int_equal(read.warning_count, 10);
    assert_string_equal(read.warnings[1].code, "audio_not_finite");
    assert_true(read.warnings[1].start == 2 && read.warnings[1].end == 2 + 3.0 / RATE);
    assert_true(read.warnings[9].start == 18 && read.warnings[9].end > 28);
}

static void a_cut_off_file_gives_what_it_has(void **state)
{
    (void)state;
    write_cut_wav((wav_recipe){0}, 44 + 2 * RATE + 1);
    for (sound_way way = 0; way < SOUND_WAYS; way++) {
        const sound read = sound_read("a.wav", way, whole);
        assert_int_equal(read.count, RATE);
        assert_int_equal(read.warning_count, 1);
        assert_string_equal(read.warnings[0].code, "audio_cut_off");
        assert_true(read.warnings[0].start == 1);
    }
    assert_int_equal(sound_read("a.wav", AS_FILE, (media_options){.duration = 0.5}).warning_count, 0);
}

static bool always(void *user)
{
    (void)user;
    return true;
}

static void bad_input_gets_a_sentence(void **state)
{
    (void)state;
    sound read;
    assert_fails(sound_try(&read, "none.wav", AS_FILE, whole, &error), STENO_ERROR_IO, "none.wav': No such");
    assert_fails(sound_try(&read, ".", AS_FILE, whole, &error), STENO_ERROR_IO, "is a folder");
    const struct {
        size_t size;
        const char *words;
    } cuts[] = {{0, "is empty"}, {3, "not a WAV file"}, {30, "before its sound"}, {44, "before its sound"}};
    for (size_t i = 0; i < STENO_COUNT(cuts) * SOUND_WAYS; i++) {
        write_cut_wav((wav_recipe){0}, cuts[i / SOUND_WAYS].size);
        assert_fails(sound_try(&read, "a.wav", i % SOUND_WAYS, whole, &error), STENO_ERROR_FORMAT,
                     cuts[i / SOUND_WAYS].words);
    }
    write_cut_wav((wav_recipe){.rate = 999}, 100);
    assert_fails(sound_try(&read, "a.wav", AS_FILE, whole, &error), STENO_ERROR_UNSUPPORTED, "999 Hz");
    write_cut_wav((wav_recipe){.channels = 65, .count = 1}, SIZE_MAX);
    assert_fails(sound_try(&read, "a.wav", AS_FILE, whole, &error), STENO_ERROR_UNSUPPORTED, "65 channels");
    write_cut_wav((wav_recipe){0}, SIZE_MAX);
    assert_fails(sound_try(&read, "a.wav", AS_FILE, (media_options){.track = 2}, &error),
                 STENO_ERROR_ARGUMENT, "only track 1");
    assert_fails(sound_try(&read, "a.wav", AS_FILE, (media_options){.offset = NAN}, &error),
                 STENO_ERROR_ARGUMENT, "negative");
    assert_fails(sound_try(&read, "a.wav", AS_PIPE, (media_options){.is_cancelled = always}, &error),
                 STENO_ERROR_CANCELLED, "cancelled");
}

static void other_formats_are_refused_by_name(void **state)
{
    (void)state;
    write_cut_wav((wav_recipe){.count = 2000}, SIZE_MAX);
    sound_shell("ff -i a.wav b.flac b.m4a b.aac b.webm -id3v2_version 0 b.mp3 -c adpcm_ms b.wav");
    const char *const kinds[][2] = {{"b.flac", "is FLAC"}, {"b.m4a", "is MP4"},
                                    {"b.aac", "is AAC"},   {"b.webm", "is WebM"},
                                    {"b.mp3", "is MP3"},   {"b.wav", "is compressed WAV"}};
    sound read;
    for (size_t i = 0; i < STENO_COUNT(kinds); i++)
        assert_fails(sound_try(&read, kinds[i][0], AS_FILE, whole, &error), STENO_ERROR_UNSUPPORTED,
                     kinds[i][1]);
}

static void spoilt_headers_are_survived(void **state)
{
    (void)state;
    steno_random random = {.seed = 1};
    for (int round = 0; round < 1000; round++) {
        steno_string file = make_wav(
            (wav_recipe){.channels = 2, .count = 50, .is_rf64 = round & 1, .is_extensible = round & 2});
        for (int i = 0; i < 2; i++)
            file.items[steno_random_int(&random, 12, 100)] = (char)steno_random_next(&random);
        const media_options options = {.offset = round % 5 ? 0 : 3};
        media_reader *reader;
        media_block block = {.count = 1};
        steno_error error = {0};
        steno_status status = media_open_memory(&reader, file.items, file.count, "upload", &options, &error);
        size_t total = 0;
        for (; status == STENO_OK && block.count > 0; total += block.count)
            status = media_read(reader, &block, &error);
        assert_true(status == STENO_OK ? total <= file.count : strstr(error.message, "'upload'") != NULL);
        media_close(reader);
        steno_string_free(&file);
    }
}

static void endings_tell_recordings(void **state)
{
    (void)state;
    assert_true(media_has_known_ending("a/b.c.MP3") && media_has_known_ending("x.webm"));
    const char *const others[] = {"mp3",       "a.mp3/b", "a.srt",  "a.",           "a.mp",
                                  "a/._b.mp3", "a.au ts", "a.m3u8", "a.mp3.partial"};
    for (size_t i = 0; i < STENO_COUNT(others); i++)
        assert_false(media_has_known_ending(others[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sixteen_bits_are_exact),
        cmocka_unit_test(every_layout_gives_the_signal),
        cmocka_unit_test(joined_files_are_read_to_the_end),
        cmocka_unit_test(telephone_encodings_equal_ffmpegs),
        cmocka_unit_test(offset_and_duration_are_exact),
        cmocka_unit_test(wiring_does_not_cancel_the_sound),
        cmocka_unit_test(channels_can_be_kept_apart),
        cmocka_unit_test(samples_that_are_not_finite_become_silence),
        cmocka_unit_test(a_cut_off_file_gives_what_it_has),
        cmocka_unit_test(bad_input_gets_a_sentence),
        cmocka_unit_test(other_formats_are_refused_by_name),
        cmocka_unit_test(spoilt_headers_are_survived),
        cmocka_unit_test(endings_tell_recordings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
