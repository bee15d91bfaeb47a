/* In place of ffmpeg.c: says what the input is, and how to make WAV of it. */
#include "media/decoder.h"

#include "base/error.h"

static const char *recognise(const media_source *source)
{
    static const struct {
        size_t offset;
        const char *magic, *kind;
    } kinds[] = {
        {8, "WAVE", "compressed WAV"},
        {8, "AVI ", "AVI"},
        {8, "AIF", "AIFF"},
        {0, "riff", "Wave64"},
        {0, "fLaC", "FLAC"},
        {0, "OggS", "Ogg"},
        {0, "ID3", "MP3"},
        {0, "caff", "CAF"},
        {0, ".snd", "Sun audio"},
        {0, "#!AMR", "AMR"},
        {0, "\x1A\x45\xDF\xA3", "WebM or Matroska"},
        {0, "\x30\x26\xB2\x75", "Windows Media"},
    };
    for (size_t i = 0; i < STENO_COUNT(kinds); i++)
        if (media_source_has(source, kinds[i].offset, kinds[i].magic))
            return kinds[i].kind;
    /* The sync word of MPEG audio, and then its layer: none for AAC. */
    if (source->head_size >= 2 && source->head[0] == 0xFF && (source->head[1] & 0xE4) == 0xE0)
        return source->head[1] & 0x02 ? "MP3" : "AAC";
    return media_is_mp4(source) ? "MP4 or M4A" : NULL;
}

steno_status media_other_open(media_decoder **decoder, media_source *source, steno_error *error)
{
    (void)decoder;
    const char *kind = recognise(source);
    if (!kind)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' is not a WAV file, which is all this build reads",
                          source->name);
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                      "'%s' is %s, and this build reads only plain WAV; convert it (ffmpeg -i FILE out.wav) "
                      "or use a build with FFmpeg",
                      source->name, kind);
}
