#include "media/container.h"

#include "base/error.h"
#include "base/memory.h"
#include "media/decoder.h"

#include <libavcodec/avcodec.h>
#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

/* Formats that hold their own sound. Playlists and scripts, which name other files, are not among them. */
static const char readable_formats[] =
    "aac,ac3,aiff,amr,amrnb,amrwb,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,gsm,iff,ircam,"
    "loas,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,qcp,rm,shn,sox,tak,truehd,tta,voc,"
    "w64,wav,wtv,wv,xwma";

static int read_bytes(void *opaque, uint8_t *bytes, int size)
{
    const size_t count = media_source_read(opaque, bytes, (size_t)size);
    return count > 0 ? (int)count : AVERROR_EOF;
}

static int64_t seek_bytes(void *opaque, int64_t offset, int whence)
{
    media_source *source = opaque;
    if (whence == AVSEEK_SIZE)
        return source->size;
    /* libavformat makes every other seek absolute before it comes here. */
    return whence == SEEK_SET && media_source_seek(source, offset) ? offset : AVERROR(EINVAL);
}

static int refuse_to_open(AVFormatContext *format, AVIOContext **io, const char *url, int flags,
                          AVDictionary **options)
{
    (void)format, (void)io, (void)url, (void)flags, (void)options;
    return AVERROR(EPERM);
}

static steno_status open_io(media_container *container, media_source *source, steno_error *error)
{
    enum { BUFFER_SIZE = 1 << 15 };
    /* These may keep their index at the end, and without it give no sound and no error. */
    if (source->size < 0 && (media_is_mp4(source) || media_source_has(source, 0, "caff")))
        STENO_TRY(media_source_spool(source, error));
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    if (buffer)
        container->io = avio_alloc_context(buffer, BUFFER_SIZE, 0, source, read_bytes, NULL,
                                           source->size < 0 ? NULL : seek_bytes);
    if (container->io)
        return STENO_OK;
    av_free(buffer);
    return STENO_FAIL_MEMORY(error);
}

static steno_status open_format(media_container *container, const media_source *source, steno_error *error)
{
    const AVInputFormat *kind = NULL;
    /* Without the name: a wrong ending would outweigh the contents. */
    if (av_probe_input_buffer2(container->io, &kind, "", NULL, 0, 0) < 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' is not an audio or video file", source->name);
    if (av_match_list(kind->name, readable_formats, ',') <= 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "'%s' is not an audio or video file that steno reads (it looks like %s)",
                          source->name, kind->long_name ? kind->long_name : kind->name);

    container->format = avformat_alloc_context();
    if (!container->format)
        return STENO_FAIL_MEMORY(error);
    container->format->pb = container->io;
    container->format->io_open = refuse_to_open;
    if (avformat_open_input(&container->format, "", kind, NULL) >= 0) {
        /* A stream that stays unknown need not be ours, and decoding will tell if it is. */
        avformat_find_stream_info(container->format, NULL);
        return STENO_OK;
    }
    if (media_is_mp4(source))
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "'%s' is cut off or damaged: an MP4 or M4A file cannot be read without its index",
                          source->name);
    return STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' is cut off, damaged, or not an audio or video file",
                      source->name);
}

static void describe_track(steno_string *list, int number, const AVStream *stream)
{
    const AVDictionaryEntry *language = av_dict_get(stream->metadata, "language", NULL, 0);
    const int channels = stream->codecpar->ch_layout.nb_channels;
    steno_string_format(list, "%s%d (%s, %d channel%s", number > 1 ? ", " : "", number,
                        avcodec_get_name(stream->codecpar->codec_id), channels, channels == 1 ? "" : "s");
    if (language && strcmp(language->value, "und") != 0)
        steno_string_format(list, ", %.16s", language->value);
    steno_string_format(list, ")");
}

/* As a player chooses: the first of the tracks that rank highest. */
static int rank_track(const AVStream *stream)
{
    return 2 * (avcodec_find_decoder(stream->codecpar->codec_id) != NULL) +
           ((stream->disposition & AV_DISPOSITION_DEFAULT) != 0);
}

static steno_status choose_track(media_container *container, const media_source *source, steno_error *error)
{
    const int wanted = source->options->track;
    steno_string list = {0};
    int count = 0;
    for (unsigned i = 0; i < container->format->nb_streams; i++) {
        AVStream *stream = container->format->streams[i];
        stream->discard = AVDISCARD_ALL;
        if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO)
            continue;
        describe_track(&list, ++count, stream);
        if (wanted ? count == wanted : !container->track || rank_track(stream) > rank_track(container->track))
            container->track = stream;
    }
    steno_status status = STENO_OK;
    if (container->track)
        container->track->discard = AVDISCARD_DEFAULT;
    else if (count == 0)
        status = STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' has no audio track", source->name);
    else if (list.failed)
        status = STENO_FAIL_MEMORY(error);
    else
        status = STENO_FAIL(error, STENO_ERROR_ARGUMENT, "'%s' has no audio track %d, only track%s %s",
                            source->name, wanted, count == 1 ? "" : "s", list.items);
    steno_string_free(&list);
    return status;
}

steno_status media_container_open(media_container *container, media_source *source, steno_error *error)
{
    if (av_log_get_level() != AV_LOG_QUIET)
        av_log_set_level(AV_LOG_QUIET);
    STENO_TRY(open_io(container, source, error));
    const steno_status status = open_format(container, source, error);
    STENO_TRY(media_source_check(source, error)); /* the cause, if the format seemed to be at fault */
    STENO_TRY(status);
    return choose_track(container, source, error);
}

void media_container_close(media_container *container)
{
    avformat_close_input(&container->format);
    if (container->io)
        av_freep(&container->io->buffer);
    avio_context_free(&container->io);
}

bool media_container_is(const media_container *container, const char *names)
{
    return av_match_list(container->format->iformat->name, names, ',') > 0;
}

double media_container_stated_end(const media_container *container, double origin)
{
    const AVFormatContext *format = container->format;
    const AVStream *track = container->track;
    if (format->duration_estimation_method != AVFMT_DURATION_FROM_STREAM)
        return NAN;
    /* Some formats give every track the duration of the longest. */
    const bool is_own = format->nb_streams == 1 || media_container_is(container, "avi,flac,mov,mp3,ogg");
    if (!media_container_is(container, "matroska"))
        return is_own && track->duration > 0 ? (double)track->duration * av_q2d(track->time_base) : NAN;
    /* Matroska's durations count from time zero, and a track's is in a tag. */
    const AVDictionaryEntry *tag = av_dict_get(track->metadata, "DURATION", NULL, 0);
    int64_t end = format->nb_streams == 1 ? format->duration : 0;
    if (tag && av_parse_time(&end, tag->value, true) < 0)
        return NAN;
    return end > 0 ? (double)STENO_MIN(end, format->duration) / AV_TIME_BASE - origin : NAN;
}
