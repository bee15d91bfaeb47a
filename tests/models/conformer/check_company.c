/* A clip's rows depend neither on what shares its run nor on how it is split into a stream. */
#include "models/conformer/harness.h"

#include "base/random.h"

#include <stdlib.h>

typedef struct noise_clip {
    conformer_clip clip;
    float *features, *expected, *actual;
    int rows;
    /* Of its stream. */
    int frames_taken, rows_given;
    bool ended;
} noise_clip;

/* `turn` picks the look-ahead and the prompt. */
static noise_clip make_clip(conformer_harness *harness, conformer_encoder *whole, steno_random *random,
                            int frames, int turn)
{
    const conformer_shape *shape = &harness->shape;
    noise_clip made = {.features = support_allocate((size_t)frames + 1, (size_t)shape->mels * sizeof(float))};
    for (int i = 0; i < frames * shape->mels; i++)
        made.features[i] = (float)steno_random_int(random, -8000, 2000) / 1000;
    made.clip = (conformer_clip){made.features, frames, 0, shape->prompts > 0 ? turn % shape->prompts : 0};
    if (shape->streaming)
        made.clip.look_ahead = shape->look_aheads.items[turn % shape->look_aheads.count];
    made.expected = harness_encode(harness, whole, made.clip, &made.rows);
    made.actual = support_allocate((size_t)made.rows + 1, (size_t)harness->outputs * sizeof(float));
    return made;
}

static void judge(const conformer_harness *harness, noise_clip *clip, double tolerance)
{
    char what[64];
    snprintf(what, sizeof what, "%d frames at look-ahead %d", clip->clip.frames, clip->clip.look_ahead);
    harness_assert_close(what, clip->actual, clip->expected, (size_t)clip->rows * (size_t)harness->outputs,
                         tolerance);
    free(clip->features);
    free(clip->expected);
    free(clip->actual);
}

void check_batch_of_clips(conformer_harness *harness, int most_frames, double tolerance)
{
    const int lengths[] = {1, 250, 0, 7, most_frames, 8, 9, 131};
    steno_random random = {.seed = 1};
    conformer_encoder *encoder = harness_encoder(harness, most_frames / CONFORMER_SUBSAMPLING + 75, 0);
    noise_clip clips[STENO_COUNT(lengths)];
    conformer_rows places[STENO_COUNT(lengths)], refused;
    for (size_t i = 0; i < STENO_COUNT(clips); i++)
        clips[i] = make_clip(harness, encoder, &random, lengths[i], (int)i);

    steno_conformer_clear(encoder);
    for (size_t i = 0; i < STENO_COUNT(clips); i++)
        assert_true(steno_conformer_put_clip(encoder, clips[i].clip, &places[i]));
    assert_false(steno_conformer_put_clip(encoder, clips[1].clip, &refused));
    harness_run(encoder);
    for (size_t i = 0; i < STENO_COUNT(clips); i++) {
        assert_int_equal(places[i].count, clips[i].rows);
        harness_read(harness, encoder, places[i], clips[i].actual);
        judge(harness, &clips[i], tolerance);
    }
}

/* A trickle, exactly a chunk, or a flood. */
static conformer_rows offer(const conformer_harness *harness, conformer_encoder *encoder, int slot,
                            noise_clip *clip, steno_random *random)
{
    const int left = clip->clip.frames - clip->frames_taken,
              wanted = steno_conformer_frames_wanted(encoder, slot);
    const int sizes[] = {steno_random_int(random, 0, 20), wanted, wanted - 1,
                         steno_random_int(random, 0, 600)};
    const int size = sizes[steno_random_int(random, 0, 3)];
    const conformer_feed feed = {.features =
                                     clip->features + (ptrdiff_t)clip->frames_taken * harness->shape.mels,
                                 .frames = STENO_MIN(size, left),
                                 .last = size > left,
                                 .prompt = clip->clip.prompt};
    const conformer_intake intake = steno_conformer_put_stream(encoder, slot, feed);
    if (!intake.ended)
        assert_int_equal(intake.rows.count > 0, intake.taken >= wanted);
    clip->frames_taken += intake.taken;
    clip->ended = intake.ended;
    assert_true(clip->rows_given + intake.rows.count <= clip->rows);
    return intake.rows;
}

/* One run of all the streams; false once they have ended. */
static bool step(const conformer_harness *harness, conformer_encoder *encoder, noise_clip *clips, int count,
                 steno_random *random)
{
    conformer_rows rows[CONFORMER_MAX_LISTED] = {0};
    bool goes_on = false;
    steno_conformer_clear(encoder);
    for (int slot = 0; slot < count; slot++) {
        if (!clips[slot].ended)
            rows[slot] = offer(harness, encoder, slot, &clips[slot], random);
        goes_on = goes_on || !clips[slot].ended;
    }
    if (steno_conformer_row_count(encoder) > 0)
        harness_run(encoder);
    for (int slot = 0; slot < count; slot++) {
        noise_clip *clip = &clips[slot];
        harness_read(harness, encoder, rows[slot],
                     clip->actual + (ptrdiff_t)clip->rows_given * harness->outputs);
        clip->rows_given += rows[slot].count;
    }
    return goes_on;
}

/* A stream for each look-ahead, in a run too small for them all. The slots are then used again, for clips
 * that end at every offset within a row. */
void check_streams(conformer_harness *harness, int most_frames, double tolerance)
{
    const int count = harness->shape.look_aheads.count;
    steno_random random = {.seed = 2};
    conformer_encoder *whole = harness_encoder(harness, most_frames / CONFORMER_SUBSAMPLING + 2, 0);
    conformer_encoder *live = harness_encoder(harness, 40, count);
    for (int round = 0; round < 4; round++) {
        noise_clip clips[CONFORMER_MAX_LISTED];
        for (int slot = 0; slot < count; slot++) {
            const int frames = round == 0 ? most_frames - slot : (round - 1) * (count + 104) + slot;
            clips[slot] = make_clip(harness, whole, &random, frames, slot + round);
            steno_conformer_reset_stream(live, slot, clips[slot].clip.look_ahead);
        }
        while (step(harness, live, clips, count, &random))
            continue;
        for (int slot = 0; slot < count; slot++) {
            assert_int_equal(clips[slot].rows_given, clips[slot].rows);
            judge(harness, &clips[slot], tolerance);
        }
    }
}
