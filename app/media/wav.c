/* Uncompressed WAV: RIFF, big-endian RIFX, and RF64 or BW64.
 *
 * Builds with FFmpeg use it too: FFmpeg stops at a data size that is too small, as a recorder that died
 * leaves it, and makes noise of big-endian files and of 24 bits in 4 bytes. */
#include "media/decoder.h"

#include "base/error.h"
#include "media/g711.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WAV_PCM = 1, WAV_FLOAT = 3, WAV_A_LAW = 6, WAV_MU_LAW = 7, WAV_EXTENSIBLE = 0xFFFE };
enum { CHUNK_HEADER = 8, BUFFER_SAMPLES = 8192 };

typedef struct wav_decoder {
    media_decoder base;
    media_source *source;
    bool is_big_endian;
    int encoding;
    int sample_size; /* bytes */
    int shift;       /* brings an integer sample to the top of 64 bits */
    uint32_t stated_rate;
    uint64_t long_data_size; /* RF64's */
    int64_t data_start;
    int64_t data_end; /* as stated; INT64_MAX: the end of the input */
    size_t held;      /* in `bytes`: read to see what follows the stated end, and proved to be sound */
    bool has_ended;
    uint8_t bytes[BUFFER_SAMPLES * sizeof(double)];
    float samples[BUFFER_SAMPLES];
} wav_decoder;

static uint64_t number_at(const wav_decoder *wav, const uint8_t *bytes, int size)
{
    uint64_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | bytes[wav->is_big_endian ? i : size - 1 - i];
    return number;
}

static int64_t frame_size(const wav_decoder *wav)
{
    return (int64_t)wav->sample_size * wav->base.channels;
}

static bool is_chunk_name(const uint8_t *bytes)
{
    for (int i = 0; i < 4; i++)
        if (bytes[i] < ' ' || bytes[i] > '~')
            return false;
    return true;
}

static bool starts_file(const uint8_t *bytes)
{
    return memcmp(bytes, "RIFF", 4) == 0 || memcmp(bytes, "RIFX", 4) == 0 || memcmp(bytes, "RF64", 4) == 0;
}

/* ---- Samples --------------------------------------------------------------------------------------- */

static float sample_at(const wav_decoder *wav, const uint8_t *bytes)
{
    const union {
        uint64_t bits;
        double real;
    } wide = {number_at(wav, bytes, wav->sample_size)};
    const union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)wide.bits};
    switch (wav->encoding) {
    case WAV_FLOAT:
        return wav->sample_size == 4 ? narrow.real : (float)wide.real;
    case WAV_A_LAW:
        return g711_expand_a_law(bytes[0]);
    case WAV_MU_LAW:
        return g711_expand_mu_law(bytes[0]);
    default:
        if (wav->sample_size == 1)
            return (float)(bytes[0] - 128) * 0x1p-7F;
        return (float)(int64_t)(wide.bits << wav->shift) * 0x1p-63F;
    }
}

/* Most files are 16-bit and little-endian, and a loop for them alone vectorises. */
static void decode_samples(wav_decoder *wav, size_t count)
{
    if (wav->encoding == WAV_PCM && wav->sample_size == 2 && !wav->is_big_endian) {
        for (size_t i = 0; i < count; i++)
            wav->samples[i] = (float)(int16_t)(wav->bytes[2 * i] | wav->bytes[2 * i + 1] << 8) * 0x1p-15F;
        return;
    }
    for (size_t i = 0; i < count; i++)
        wav->samples[i] = sample_at(wav, wav->bytes + i * (size_t)wav->sample_size);
}

/* ---- Header ---------------------------------------------------------------------------------------- */

/* `chunk` is padded with zeros to the 40 bytes of the extensible layout. */
static void parse_format(wav_decoder *wav, const uint8_t *chunk)
{
    const int channels = (int)number_at(wav, chunk + 2, 2);
    const int block_size = (int)number_at(wav, chunk + 12, 2);
    const int bits = (int)number_at(wav, chunk + 14, 2);
    wav->encoding = (int)number_at(wav, chunk, 2);
    wav->base.channels = channels;
    wav->stated_rate = (uint32_t)number_at(wav, chunk + 4, 4);
    wav->sample_size = STENO_DIVIDE_UP(bits, 8);
    wav->shift = 64 - 8 * wav->sample_size;
    /* ALSA's 24 bits in the low bytes of four. Any other block size is taken for a mistake. */
    if (bits == 24 && block_size == 4 * channels)
        wav->sample_size = 4;
    if (wav->encoding != WAV_EXTENSIBLE)
        return;
    const unsigned mask = (unsigned)number_at(wav, chunk + 20, 4); /* left, right, centre... */
    if (mask & 4)
        wav->base.centre = (int)((mask & 1) + (mask >> 1 & 1));
    wav->encoding = (int)(number_at(wav, chunk + 24, 4) & 0xFFFF);
}

static bool can_decode(const wav_decoder *wav)
{
    const int size = wav->sample_size;
    return (wav->encoding == WAV_PCM && size >= 1 && size <= 8) ||
           (wav->encoding == WAV_FLOAT && (size == 4 || size == 8)) ||
           ((wav->encoding == WAV_A_LAW || wav->encoding == WAV_MU_LAW) && size == 1);
}

/* Programs that cannot go back to the header leave a size near 2 or 4 GiB there. */
static bool is_placeholder(uint64_t size)
{
    return size > INT64_MAX / 2 || (size >= 0x7FFF0000 && size <= 0x80000000) ||
           (size >= 0xFFFF0000 && size <= 0xFFFFFFFF);
}

/* Goes through the chunks, from the one whose `header` was just read, to the sound; false if there is none.
 */
static bool find_data(wav_decoder *wav, uint8_t *header)
{
    media_source *source = wav->source;
    while (memcmp(header, "data", 4) != 0) {
        /* A file is a chunk too, which holds "WAVE" and then the others. */
        const bool is_file = starts_file(header);
        const uint64_t size = is_file ? 4 : number_at(wav, header + 4, 4);
        const int64_t end = source->position + (int64_t)size;
        uint8_t chunk[40] = {0};
        media_source_read(source, chunk, (size_t)STENO_MIN(size, sizeof chunk));
        if (memcmp(header, "fmt ", 4) == 0)
            parse_format(wav, chunk);
        else if (memcmp(header, "ds64", 4) == 0)
            wav->long_data_size = number_at(wav, chunk + 8, 8);
        if (!is_chunk_name(header) || !media_source_seek(source, end) ||
            media_source_read(source, header, CHUNK_HEADER) < CHUNK_HEADER)
            return false;
        if (size & 1 && header[0] == 0) { /* the padding after an odd size, unless its writer forgot it */
            memmove(header, header + 1, CHUNK_HEADER - 1);
            media_source_read(source, header + CHUNK_HEADER - 1, 1);
        }
    }
    const uint64_t size = wav->long_data_size ? wav->long_data_size : number_at(wav, header + 4, 4);
    wav->long_data_size = 0;
    wav->data_start = source->position;
    wav->data_end = wav->data_start + (is_placeholder(size) ? 0 : (int64_t)size);
    return true;
}

/* ---- Where the sound ends -------------------------------------------------------------------------- */

/* Whether `bytes`, from `position`, start a chunk or a tag. A name that sound
 * spells by chance is told apart by the size after it. */
static bool is_trailer(const wav_decoder *wav, const uint8_t *bytes, int64_t position)
{
    if (memcmp(bytes, "TAG", 3) == 0 || memcmp(bytes, "ID3", 3) == 0 || memcmp(bytes, "APETAGEX", 8) == 0)
        return true;
    const int64_t room = wav->source->size < 0 ? 1 << 26 : wav->source->size - position;
    return is_chunk_name(bytes) && (memcmp(bytes, "LIST", 4) == 0 || starts_file(bytes) ||
                                    (int64_t)number_at(wav, bytes + 4, 4) <= room);
}

/* With less than a frame left before the stated end: gives the header of the trailer there, if any. If sound
 * follows instead, the size was wrong, and all the rest counts. */
static uint8_t *look_past_end(wav_decoder *wav)
{
    /* Data of an odd size should be followed by a byte of padding, and often is not. */
    const size_t padding = (size_t)((wav->data_end - wav->data_start) & 1);
    const size_t partial = (size_t)(wav->data_end - wav->source->position);
    size_t count = 0;
    for (size_t at = partial; at <= partial + padding; at++) {
        count += media_source_read(wav->source, wav->bytes + count, at + CHUNK_HEADER - count);
        if (count < at + CHUNK_HEADER)
            return NULL;
        if (is_trailer(wav, wav->bytes + at, wav->data_end))
            return wav->bytes + at;
    }
    wav->held = count;
    wav->data_end = INT64_MAX;
    return NULL;
}

/* Goes on into a file that was joined to this one, if there is one. Its rate and channels must be the same.
 */
static steno_status pass_end(wav_decoder *wav, steno_error *error)
{
    const int channels = wav->base.channels;
    uint8_t *trailer = look_past_end(wav);
    wav->has_ended = trailer ? !find_data(wav, trailer) : wav->held == 0;
    const bool is_same = can_decode(wav) && wav->base.channels == channels &&
                         wav->stated_rate == (uint32_t)wav->base.sample_rate;
    wav->base.channels = channels;
    if (wav->has_ended || is_same)
        return STENO_OK;
    wav->has_ended = true;
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                      "'%s' is several WAV files of different kinds, joined; give them one by one",
                      wav->source->name);
}

static steno_status wav_next(media_decoder *decoder, bool skip, media_frame *frame, steno_error *error)
{
    wav_decoder *wav = (wav_decoder *)decoder;
    media_source *source = wav->source;
    while (!wav->has_ended && wav->data_end - source->position < frame_size(wav))
        STENO_TRY(pass_end(wav, error));

    size_t count = 0;
    if (!wav->has_ended) {
        const int64_t left = (wav->data_end - source->position) / frame_size(wav);
        const size_t wanted = (size_t)(STENO_MIN(left, BUFFER_SAMPLES / decoder->channels) * frame_size(wav));
        const size_t size = wav->held + media_source_read(source, wav->bytes + wav->held, wanted - wav->held);
        count = size / (size_t)frame_size(wav);
        wav->held = 0;
    }
    if (!skip)
        decode_samples(wav, count * (size_t)decoder->channels);
    *frame = (media_frame){skip ? NULL : wav->samples, count, NAN, .is_end = count == 0};
    return media_source_check(source, error);
}

static double wav_seek(media_decoder *decoder, double time)
{
    wav_decoder *wav = (wav_decoder *)decoder;
    const int64_t size = STENO_MAX(STENO_MIN(wav->data_end, wav->source->size) - wav->data_start, 0);
    const int64_t index = STENO_MIN((int64_t)(time * decoder->sample_rate), size / frame_size(wav));
    if (!media_source_seek(wav->source, wav->data_start + index * frame_size(wav)))
        return 0;
    return (double)index / decoder->sample_rate;
}

static void wav_close(media_decoder *decoder)
{
    free(decoder);
}

/* ---- Opening --------------------------------------------------------------------------------------- */

static void find_duration(wav_decoder *wav)
{
    media_source *source = wav->source;
    const double bytes_per_second = (double)frame_size(wav) * wav->base.sample_rate;
    const int64_t stated = wav->data_end - wav->data_start;
    wav->base.least_duration = (double)(stated - frame_size(wav)) / bytes_per_second;
    wav->base.duration = stated > 0 ? (double)stated / bytes_per_second : NAN;
    if (source->size < 0)
        return;
    if (media_source_seek(source, wav->data_end))
        look_past_end(wav);
    wav->held = 0;
    wav->base.duration =
        (double)(STENO_MIN(wav->data_end, source->size) - wav->data_start) / bytes_per_second;
    media_source_seek(source, wav->data_start);
}

static steno_status read_header(wav_decoder *wav, bool *is_ours, steno_error *error)
{
    media_source *source = wav->source;
    uint8_t header[CHUNK_HEADER];
    const bool has_data = media_source_seek(source, 12) &&
                          media_source_read(source, header, sizeof header) == sizeof header &&
                          find_data(wav, header);
    STENO_TRY(media_source_check(source, error));
    if (!has_data)
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "'%s' is a WAV file that is cut off or damaged before "
                          "its sound starts",
                          source->name);
    *is_ours = can_decode(wav);
    if (!*is_ours && !media_source_seek(source, 0))
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "'%s' is compressed WAV with too long a header for a pipe; give it as a file",
                          source->name);
    if (!*is_ours)
        return STENO_OK;
    STENO_TRY(media_check_shape(source, wav->stated_rate, wav->base.channels, error));
    wav->base.sample_rate = (int)wav->stated_rate;
    find_duration(wav);
    if (source->options->track > 1)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "'%s' has no audio track %d, only track 1",
                          source->name, source->options->track);
    return STENO_OK;
}

steno_status media_wav_open(media_decoder **decoder, media_source *source, steno_error *error)
{
    if (!media_source_has(source, 8, "WAVE"))
        return STENO_OK;
    wav_decoder *wav = calloc(1, sizeof *wav);
    if (!wav)
        return STENO_FAIL_MEMORY(error);
    wav->base = (media_decoder){.centre = -1, .next = wav_next, .seek = wav_seek, .close = wav_close};
    wav->source = source;
    wav->is_big_endian = media_source_has(source, 0, "RIFX");
    bool is_ours = false;
    const steno_status status = read_header(wav, &is_ours, error);
    if (is_ours)
        *decoder = &wav->base;
    else
        free(wav);
    return status;
}
