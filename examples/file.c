/* Transcribes a recording in one call, and prints its segments with their times. The library reads no audio
 * formats, so the file holds bare samples:
 *
 *     ffmpeg -i talk.mp3 -f f32le -ac 1 -ar 16000 talk.f32
 *     transcribe_file "$(steno models pull whisper-base)" talk.f32 */
#include <stdio.h>
#include <stdlib.h>
#include <steno.h>

/* All of a file, for `free`; or NULL, with the cause in `errno`. */
static float *read_samples(const char *path, size_t *count)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    float *samples = NULL;
    *count = 0;
    for (size_t room = 1 << 16; !feof(file); room *= 2) {
        float *grown = ferror(file) ? NULL : realloc(samples, room * sizeof *samples);
        if (!grown) {
            free(samples);
            samples = NULL;
            break;
        }
        samples = grown;
        *count += fread(samples + *count, sizeof *samples, room - *count, file);
    }
    fclose(file);
    return samples;
}

static void print_transcript(const steno_transcript *transcript)
{
    for (size_t i = 0; i < transcript->segment_count; i++) {
        const steno_segment *segment = transcript->segments[i];
        printf("%7.2f %7.2f %s\n", segment->start, segment->end, segment->text);
    }
    for (size_t i = 0; i < transcript->warning_count; i++)
        fprintf(stderr, "%s\n", transcript->warnings[i]->message);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s MODEL SAMPLES.f32\n", argv[0]);
        return EXIT_FAILURE;
    }
    size_t count;
    float *samples = read_samples(argv[2], &count);
    if (!samples) {
        perror(argv[2]);
        return EXIT_FAILURE;
    }

    steno_error error;
    steno_model *model = NULL;
    steno_transcript *transcript = NULL;
    steno_status status = steno_model_open(&model, argv[1], NULL, &error);
    if (status == STENO_OK)
        status = steno_transcribe(&transcript, model, samples, count, NULL, &error);
    if (status == STENO_OK)
        print_transcript(transcript);
    else
        fprintf(stderr, "%s\n", error.message);

    steno_transcript_free(transcript);
    steno_model_close(model);
    free(samples);
    return status == STENO_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
