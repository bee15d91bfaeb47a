/* Files as encoders write them, made here by the ffmpeg program from a known signal. */
#include "sound.h"

#include "base/file.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RATE = 16000, SECONDS = 12 };

#define VIDEO "-f lavfi -i color=s=32x32:r=5:d=14"

static const media_options whole = {0};
/* Of lossy coding. A shift by one sample at 16 kHz gives 0.3. */
static const double lossy = 0.12;

static const char *const encoded[] = {"a.flac", "a.mp3",  "a.m4a", "a.ogg", "a.opus",   "a.aiff",
                                      "a.caf",  "a.webm", "v.mp4", "v.mkv", "adpcm.wav"};

/* cmocka cannot skip from a group's set-up, so each test calls this. */
static void make_files(void)
{
    static bool are_made;
    if (are_made)
        return;
    static int16_t samples[SECONDS * RATE];
    for (int i = 0; i < SECONDS * RATE; i++)
        samples[i] = (int16_t)lround(sound_signal((double)i / RATE) * 32768);
    support_write_file(support_temporary_path("a.raw"), samples, sizeof samples);
    sound_shell(
        "ff -f s16le -ar 16000 -i a.raw a.wav a.flac -q:a 2 a.mp3 a.m4a a.ogg a.opus a.aiff -c alac a.caf "
        "-ar 48000 a.webm -c adpcm_ima_wav adpcm.wav; "
        "ff " VIDEO " -i a.wav -c:v mpeg4 v.mp4 -c:v mpeg4 -c:a flac v.mkv");
    are_made = true;
}

static void expect(bool holds, const char *name, const char *what)
{
    if (!holds)
        fail_msg("%s: %s", name, what);
}

static void expect_signal(const sound *read, const char *name, double from, double to, double delay)
{
    const double error = sound_error(read, from, to, delay, 1);
    if (!(error < lossy))
        fail_msg("%s is off by %.3f between %g and %g s", name, error, from, to);
}

/* For formats whose timestamps are rounded, or that do not state the encoder's delay. */
static void expect_signal_near(const sound *read, const char *name, double from, double delay, double slack)
{
    const int steps = (int)(slack * read->info.sample_rate);
    for (int step = -steps; step <= steps; step++)
        if (sound_error(read, from, from + 0.03, delay + (double)step / read->info.sample_rate, 1) < lossy)
            return;
    fail_msg("%s does not have the signal at %g s", name, from);
}

static double end_of(const sound *read)
{
    return read->info.start_time + (double)read->count / read->info.sample_rate;
}

static void every_format_starts_at_zero_however_it_comes(void **state)
{
    (void)state;
    make_files();
    for (size_t i = 0; i < STENO_COUNT(encoded); i++) {
        for (sound_way way = 0; way < SOUND_WAYS; way++) {
            const sound read = sound_read(encoded[i], way, whole);
            expect_signal(&read, encoded[i], 0.1, SECONDS - 0.1, 0);
            expect(fabs(end_of(&read) - SECONDS) < 0.13, encoded[i], "wrong length");
            expect(way == AS_PIPE || fabs(read.info.duration - SECONDS) < 0.15, encoded[i], "wrong duration");
            expect(read.warning_count == 0, encoded[i], "a warning");
        }
    }
    const sound wav = sound_read("a.wav", AS_FILE, whole), flac = sound_read("a.flac", AS_FILE, whole);
    assert_int_equal(flac.count, wav.count);
    assert_memory_equal(flac.samples, wav.samples, wav.count * sizeof(float));
}

static void an_offset_lands_on_its_sample(void **state)
{
    (void)state;
    make_files();
    const double offsets[] = {0.5, 2.1, 9.0625};
    for (size_t i = 0; i < STENO_COUNT(encoded) * STENO_COUNT(offsets) * 2; i++) {
        const char *name = encoded[i / 6];
        const double offset = offsets[i / 2 % 3];
        const sound read =
            sound_read(name, i % 2 ? AS_PIPE : AS_FILE, (media_options){.offset = offset, .duration = 1});
        expect((int)read.count == read.info.sample_rate && read.warning_count == 0, name,
               "wrong length, or a warning");
        if (strstr(name, ".webm"))
            expect_signal_near(&read, name, offset, 0, 0.001);
        else
            expect_signal(&read, name, offset, offset + 0.99, 0);
    }
    sound read;
    for (size_t i = 0; i < STENO_COUNT(encoded); i++)
        assert_fails(sound_try(&read, encoded[i], AS_FILE, (media_options){.offset = 99}, &error),
                     STENO_ERROR_ARGUMENT, "past the end");
}

static void joined_files_are_read_to_the_end(void **state)
{
    (void)state;
    make_files();
    sound_shell(
        "ff -i a.wav -q:a 5 -write_xing 0 bare.mp3 -ar 44100 -ac 2 wide.mp3 a.aac -ar 44100 -ac 2 wide.aac "
        "-c aac a.ts -serial_offset 9 b.opus; cat a.mp3 a.mp3 > same.mp3; cat bare.mp3 wide.mp3 > mixed.mp3; "
        "cat a.aac wide.aac > mixed.aac; cat a.ts a.ts > same.ts; cat a.opus b.opus > chain.opus");
    const char *const names[] = {"same.mp3", "mixed.mp3", "mixed.aac", "same.ts", "chain.opus"};
    for (size_t i = 0; i < STENO_COUNT(names); i++) {
        const sound read = sound_read(names[i], AS_FILE, whole);
        expect(fabs(end_of(&read) - 2 * SECONDS) < 0.35, names[i], "wrong length");
        expect_signal_near(&read, names[i], 20, SECONDS + 0.12, 0.15);
        const sound part = sound_read(names[i], AS_FILE, (media_options){.offset = 20});
        expect(fabs(end_of(&part) - end_of(&read)) < 0.1, names[i], "wrong length from an offset");
    }
    assert_int_equal(sound_read("same.mp3", AS_FILE, whole).warning_count, 0);
}

static void times_are_a_players(void **state)
{
    (void)state;
    make_files();
    sound_shell("ff " VIDEO
                " -itsoffset 1.5 -i a.wav -c:v mpeg4 -c:a alac late.mp4 -c:v mpeg4 -c:a flac late.mkv "
                "-c:a mp2 late.ts; ff -ss 3.3 -i a.m4a -c copy edited.m4a; "
                "ff -i a.wav -c flac -output_ts_offset 100 shifted.mka "
                "-af 'asetpts=PTS+gte(T\\,4)*5/TB' -c pcm_s16le gap.mka");
    const struct {
        const char *name;
        double delay, slack;
    } cases[] = {{"late.mp4", 1.5, 0},
                 {"late.mkv", 1.5, 0},
                 {"late.ts", 1.5, 0.002},
                 {"edited.m4a", -3.3, 0},
                 {"shifted.mka", 0, 0}};
    for (size_t i = 0; i < 2 * STENO_COUNT(cases); i++) {
        const char *name = cases[i / 2].name;
        const sound read = sound_read(name, AS_FILE, (media_options){.offset = i % 2 ? 6 : 0});
        expect_signal_near(&read, name, 7, cases[i / 2].delay, cases[i / 2].slack);
        expect(read.warning_count == 0, name, "a warning");
    }

    /* A video that outlasts its sound is not cut off. */
    sound_shell("ff " VIDEO " -i a.wav long.wmv");
    assert_int_equal(sound_read("long.wmv", AS_FILE, whole).warning_count, 0);

    const sound gap = sound_read("gap.mka", AS_FILE, whole);
    expect_signal(&gap, "gap.mka", 0, 4, 0);
    assert_true(sound_error(&gap, 4.3, 9, 0, 0) == 0);
    expect_signal(&gap, "gap.mka", 9.3, 17, 5);
    assert_int_equal(gap.warning_count, 1);
    assert_string_equal(gap.warnings[0].code, "audio_gap");
    assert_true(fabs(gap.warnings[0].end - gap.warnings[0].start - 5) < 1e-3);
    const sound within = sound_read("gap.mka", AS_FILE, (media_options){.offset = 8});
    expect_signal(&within, "gap.mka", 9.3, 17, 5);
}

static void tracks_are_chosen_and_listed(void **state)
{
    (void)state;
    make_files();
    sound_shell("ff " VIDEO " -i a.wav -t 1 -map 0 -map 1 -map 1 -c:v mpeg4 -c:a flac -filter:a:0 volume=0 "
                "-metadata:s:a:1 language=deu -disposition:a:0 0 -disposition:a:1 default two.mkv "
                "-t 1 -map 0 -c:v mpeg4 mute.mp4");
    sound read = sound_read("two.mkv", AS_FILE, whole);
    expect_signal(&read, "the default track", 0, 1, 0);
    read = sound_read("two.mkv", AS_FILE, (media_options){.track = 1});
    assert_true(sound_error(&read, 0, 1, 0, 0) == 0);
    assert_fails(sound_try(&read, "two.mkv", AS_FILE, (media_options){.track = 3}, &error),
                 STENO_ERROR_ARGUMENT,
                 "no audio track 3, only tracks 1 (flac, 1 channel), 2 (flac, 1 channel, deu)");
    assert_fails(sound_try(&read, "mute.mp4", AS_FILE, whole, &error), STENO_ERROR_FORMAT,
                 "has no audio track");
}

static void the_centre_counts_twice(void **state)
{
    (void)state;
    make_files();
    sound_shell("ff -i a.wav -t 1 -af 'pan=5.1|FC=c0' centre.flac");
    const sound read = sound_read("centre.flac", AS_FILE, whole);
    assert_true(sound_error(&read, 0, 1, 0, 2.0 / 7) < 1e-4);
}

/* Writes "spoilt": the first `kept` of a file, with noise over `noise` bytes from `place` (shares of it). */
static void spoil(const char *name, double kept, double place, size_t noise)
{
    steno_mapping file;
    assert_ok(steno_mapping_open(&file, support_temporary_path(name), &error));
    steno_string copy = {0};
    steno_string_append(&copy, file.bytes, (size_t)(kept * (double)file.size));
    for (size_t i = (size_t)(place * (double)file.size); noise > 0 && i < copy.count; i++, noise--)
        copy.items[i] = (char)steno_random_at(1, (uint32_t)i);
    support_write_file(support_temporary_path("spoilt"), copy.items, copy.count);
    steno_string_free(&copy);
    steno_mapping_close(&file);
}

static void damage_costs_only_its_own_place(void **state)
{
    (void)state;
    make_files();
    const char *const names[] = {"a.flac", "a.m4a", "a.opus", "a.webm", "a.mp3"};
    for (size_t i = 0; i < STENO_COUNT(names); i++) {
        spoil(names[i], 1, 0.5, 1500);
        const sound read = sound_read("spoilt", AS_FILE, whole);
        expect_signal(&read, names[i], 0.1, 3, 0);
        expect(read.warning_count > 0 && fabs(read.warnings[0].start - 6) < 2, names[i], "no warning there");
        if (strstr(names[i], ".mp3")) /* which has no timestamps to tell how much was lost */
            assert_true(end_of(&read) > SECONDS - 1);
        else
            expect_signal_near(&read, names[i], 11, 0, 0.001);
    }
}

static void a_cut_off_file_gives_what_it_has(void **state)
{
    (void)state;
    make_files();
    sound_shell("ff -i a.m4a -c copy -movflags faststart front.m4a");
    const char *const names[] = {"a.flac", "a.mp3", "front.m4a", "a.webm", "v.mkv", "a.aiff"};
    for (size_t i = 0; i < STENO_COUNT(names); i++) {
        spoil(names[i], 0.5, 0, 0);
        const sound read = sound_read("spoilt", AS_FILE, whole);
        expect_signal(&read, names[i], 0.1, 4.5, 0);
        expect(read.warning_count > 0, names[i], "no warning");
        const steno_warning *last = &read.warnings[read.warning_count - 1];
        expect(strcmp(last->code, "audio_cut_off") == 0 && last->start == end_of(&read), names[i],
               last->code);
    }
    sound read;
    spoil("a.m4a", 0.5, 0, 0);
    assert_fails(sound_try(&read, "spoilt", AS_FILE, whole, &error), STENO_ERROR_FORMAT, "without its index");
}

static void any_damage_is_survived_in_silence(void **state)
{
    (void)state;
    make_files();
    FILE *printed = tmpfile();
    const int standard_error = dup(STDERR_FILENO);
    dup2(fileno(printed), STDERR_FILENO);
    steno_random random = {.seed = 2};
    bool has_sentences = true;
    for (size_t i = 0; i < 10 * STENO_COUNT(encoded); i++) {
        spoil(encoded[i / 10], i % 3 ? 1 : 0.2, pow(steno_random_float(&random, 0, 1), 6), 8);
        sound read;
        steno_error error = {0};
        if (sound_try(&read, "spoilt", AS_FILE, (media_options){.offset = i % 2 ? 3 : 0, .duration = 2},
                      &error) != STENO_OK)
            has_sentences = has_sentences && strstr(error.message, "spoilt'");
    }
    dup2(standard_error, STDERR_FILENO);
    close(standard_error);
    assert_true(has_sentences);
    assert_int_equal(lseek(fileno(printed), 0, SEEK_END), 0);
    fclose(printed);
}

static void names_mean_nothing_and_nothing_else_is_opened(void **state)
{
    (void)state;
    make_files();
    const char *const names[] = {"http:a.mp3",       "-a b.mp3",    "concat:a.mp3|a.mp3",
                                 "\xFF\xFE%03d.jpg", "really.flac", "会议"};
    const size_t count = sound_read("a.mp3", AS_FILE, whole).count;
    for (size_t i = 0; i < STENO_COUNT(names); i++) {
        sound_shell("cp a.mp3 './%s'", names[i]);
        assert_int_equal(sound_read(names[i], AS_FILE, whole).count, count);
    }

    sound_shell("printf 'ffconcat version 1.0\\nfile a.mp3\\n' > list.mp3; "
                "printf '#EXTM3U\\n#EXT-X-TARGETDURATION:12\\n#EXTINF:12,\\n%%s/a.mp3\\n#EXT-X-ENDLIST\\n' "
                "$PWD > list.m3u8; "
                "seq 9999 > text.mp3; cp text.mp3 text.txt; cp text.mp3 text.flac; ff " VIDEO
                " -frames 1 picture.png");
    spoil("a.flac", 1, 0, SIZE_MAX);
    sound_shell("cp spoilt noise.mp3; cp spoilt noise.aac; cp spoilt noise.wav");
    const char *const others[] = {"list.mp3",    "list.m3u8", "text.mp3",  "text.txt", "text.flac",
                                  "picture.png", "noise.mp3", "noise.aac", "noise.wav"};
    for (size_t i = 0; i < STENO_COUNT(others); i++) {
        sound read;
        expect(sound_try(&read, others[i], AS_FILE, whole, NULL) == STENO_ERROR_FORMAT, others[i],
               "was read");
    }
}

/* Those that FFmpeg refuses or misreads are compared with their twins below. */
static bool is_misread(const char *name)
{
    return strstr(name, "-be") || strstr(name, "4byte-");
}

static void other_projects_files_equal_ffmpegs(void **state)
{
    (void)state;
    const media_options apart = {.split_channels = true};
    const char *const folders[] = {"flac", "hound", "scipy", "speech_recognition"};
    int files = 0;
    for (size_t i = 0; i < STENO_COUNT(folders); i++) {
        char path[1024];
        snprintf(path, sizeof path, "%s/%s", support_shared_path("audio-formats"), folders[i]);
        const size_t length = strlen(path);
        steno_folder_listing names;
        assert_ok(steno_folder_list(&names, path, &error));
        for (size_t k = 0; k < names.count; k++) {
            if (!media_has_known_ending(names.items[k]))
                continue;
            snprintf(path + length, sizeof path - length, "/%s", names.items[k]);
            const sound read = sound_read(path, AS_FILE, apart);
            expect(read.count > 0 && read.warning_count == 0, path, "no samples, or a warning");
            files++;
            if (is_misread(names.items[k]))
                continue;
            sound_shell("ff -i '%s' -c pcm_f32le float.wav", path);
            const sound expected = sound_read("float.wav", AS_FILE, apart);
            expect(read.count == expected.count, path, "wrong length");
            expect(memcmp(read.samples, expected.samples,
                          read.count * (size_t)read.info.channels * sizeof(float)) == 0,
                   path, "wrong samples");
        }
        steno_folder_listing_free(&names);
    }
    assert_int_equal(files, 40);

    const char *const twins[][2] = {
        {"audio-formats/scipy/test-44100Hz-2ch-32bit-float-be.wav",
         "audio-formats/scipy/test-44100Hz-2ch-32bit-float-le.wav"},
        {"audio-formats/scipy/test-8000Hz-be-3ch-5S-24bit.wav",
         "audio-formats/scipy/test-8000Hz-le-3ch-5S-24bit.wav"},
    };
    for (size_t i = 0; i < STENO_COUNT(twins); i++) {
        const sound big = sound_read(support_shared_path(twins[i][0]), AS_FILE, whole);
        const sound little = sound_read(support_shared_path(twins[i][1]), AS_FILE, whole);
        assert_int_equal(big.count, little.count);
        for (size_t k = 0; k < big.count; k++) /* the floats were rounded apart */
            assert_true(fabsf(big.samples[k] - little.samples[k]) < 1e-6F);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_starts_at_zero_however_it_comes),
        cmocka_unit_test(an_offset_lands_on_its_sample),
        cmocka_unit_test(joined_files_are_read_to_the_end),
        cmocka_unit_test(times_are_a_players),
        cmocka_unit_test(tracks_are_chosen_and_listed),
        cmocka_unit_test(the_centre_counts_twice),
        cmocka_unit_test(damage_costs_only_its_own_place),
        cmocka_unit_test(a_cut_off_file_gives_what_it_has),
        cmocka_unit_test(any_damage_is_survived_in_silence),
        cmocka_unit_test(names_mean_nothing_and_nothing_else_is_opened),
        cmocka_unit_test(other_projects_files_equal_ffmpegs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
