/* What all decoders agree on about formats. */
#include "media/decoder.h"

#include "base/error.h"
#include "base/file.h"

#include <ctype.h>
#include <string.h>

bool media_has_known_ending(const char *path)
{
    static const char endings[] =
        " 3g2 3ga 3gp 3gpp aac ac3 aif aifc aiff amr ape asf au avi awb caf dss dts eac3 f4v flac flv gsm"
        " m2ts m4a m4b m4r m4v mka mkv mov mp2 mp3 mp4 mpeg mpg mpga mts mxf oga ogg ogv opus qt qta ra rf64"
        " rm sph spx ts tta vob voc w64 wav wave weba webm wma wmv wv ";
    const char *name = steno_path_name(path);
    const char *dot = strrchr(name, '.');
    char word[8];
    /* macOS leaves "._NAME" beside each file on a foreign disk. */
    if (!dot || strncmp(name, "._", 2) == 0 || strchr(dot, ' ') ||
        snprintf(word, sizeof word, " %s ", dot + 1) >= (int)sizeof word)
        return false;
    for (char *at = word; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return strstr(endings, word) != NULL;
}

steno_status media_check_shape(const media_source *source, int64_t sample_rate, int channels,
                               steno_error *error)
{
    if (sample_rate < MEDIA_MIN_RATE || sample_rate > MEDIA_MAX_RATE)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "'%s' has a sample rate of %lld Hz, and steno takes %d to %d", source->name,
                          (long long)sample_rate, MEDIA_MIN_RATE, MEDIA_MAX_RATE);
    if (channels < 1 || channels > MEDIA_MAX_CHANNELS)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "'%s' has %d channels, and steno takes 1 to %d",
                          source->name, channels, MEDIA_MAX_CHANNELS);
    return STENO_OK;
}

bool media_is_mp4(const media_source *source)
{
    static const char *const first_boxes[] = {"ftyp", "moov", "mdat", "free", "skip", "wide"};
    for (size_t i = 0; i < STENO_COUNT(first_boxes); i++)
        if (media_source_has(source, 4, first_boxes[i]))
            return true;
    return false;
}
