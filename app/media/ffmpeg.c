/* Decoding a container's track with libavcodec, into frames of the first one's rate and layout. */
#include "media/decoder.h"

#include "base/error.h"
#include "base/memory.h"
#include "media/container.h"

#include <libavcodec/avcodec.h>
#include <libswresample/swresample.h>

/* Reads that fail without moving on, before the file counts as ended. */
enum { MAX_STUCK_READS = 16 };

typedef struct ffmpeg_decoder {
    media_decoder base;
    media_source *source;
    media_container container;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    bool has_packet, has_frame; /* read but not yet used */
    bool has_damage;            /* since the last frame */
    double origin;              /* the timestamp, in seconds, at which a player shows zero */
    /* A bare stream of frames has only timestamps that FFmpeg made up. They are followed only while frames
     * are skipped. Those of bare AAC whose rate changes, and of compressed WAV, are wrong, so both are always
     * decoded. */
    bool is_bare, can_skip, was_skipping;
    AVChannelLayout layout;
    SwrContext *converter;
    AVFrame *converter_input; /* its rate, layout and format, without samples */
    STENO_ARRAY(float) samples;
} ffmpeg_decoder;

static double time_of(const ffmpeg_decoder *ffmpeg, int64_t timestamp)
{
    if (timestamp == AV_NOPTS_VALUE)
        return NAN;
    return (double)timestamp * av_q2d(ffmpeg->container.track->time_base) - ffmpeg->origin;
}

/* Where Vorbis turns to short blocks, only the end of an Ogg packet's time agrees with its samples. */
static double time_of_frame(const ffmpeg_decoder *ffmpeg)
{
    const AVFrame *frame = ffmpeg->frame;
    const double time = time_of(ffmpeg, frame->pts);
    if (ffmpeg->codec->codec_id != AV_CODEC_ID_VORBIS || !media_container_is(&ffmpeg->container, "ogg"))
        return time;
    return time + ((double)ffmpeg->packet->duration - frame->nb_samples) / frame->sample_rate;
}

/* ---- Packets --------------------------------------------------------------------------------------- */

/* False at the end. */
static bool read_packet(ffmpeg_decoder *ffmpeg)
{
    const media_container *container = &ffmpeg->container;
    for (int stuck = 0; !ffmpeg->has_packet && stuck < MAX_STUCK_READS;) {
        const int64_t before = avio_tell(container->io);
        av_packet_unref(ffmpeg->packet);
        const int result = av_read_frame(container->format, ffmpeg->packet);
        if (result == AVERROR_EOF || (result < 0 && avio_feof(container->io)))
            break;
        ffmpeg->has_packet = result >= 0 && ffmpeg->packet->stream_index == container->track->index &&
                             ffmpeg->packet->size > 0;
        ffmpeg->has_damage = ffmpeg->has_damage || (result < 0 && result != AVERROR(EAGAIN));
        stuck += result < 0 && avio_tell(container->io) <= before;
    }
    const bool found = ffmpeg->has_packet;
    ffmpeg->has_packet = false;
    return found;
}

/* Tags lie between joined MP3 files, and reach the decoder. */
static bool is_tag(const AVPacket *packet)
{
    return packet->size >= 3 && (memcmp(packet->data, "ID3", 3) == 0 || memcmp(packet->data, "TAG", 3) == 0 ||
                                 memcmp(packet->data, "APE", 3) == 0);
}

/* The place of the packet at hand, without its samples. */
static media_frame hollow_frame(const ffmpeg_decoder *ffmpeg)
{
    const AVPacket *packet = ffmpeg->packet;
    const double length = (double)packet->duration * av_q2d(ffmpeg->container.track->time_base);
    return (media_frame){
        .count = (size_t)lround(STENO_CLAMP(length, 0, 1) * ffmpeg->base.sample_rate),
        .time = time_of(ffmpeg, packet->pts),
    };
}

typedef enum decoding { DECODED_FRAME, DECODED_LOSS, DECODED_END } decoding;

static decoding decode(ffmpeg_decoder *ffmpeg)
{
    for (;;) {
        int result = avcodec_receive_frame(ffmpeg->codec, ffmpeg->frame);
        if (result >= 0 && ffmpeg->frame->nb_samples > 0)
            return DECODED_FRAME;
        if (result == AVERROR(EAGAIN)) {
            const bool has_more = read_packet(ffmpeg);
            if (ffmpeg->packet->flags & AV_PKT_FLAG_CORRUPT && !ffmpeg->is_bare)
                ffmpeg->has_damage = true;
            result = avcodec_send_packet(ffmpeg->codec, has_more ? ffmpeg->packet : NULL);
        }
        if (result == AVERROR_EOF || (result < 0 && ffmpeg->packet->size == 0))
            return DECODED_END;
        if (result < 0 && !is_tag(ffmpeg->packet))
            return DECODED_LOSS;
    }
}

/* ---- Samples --------------------------------------------------------------------------------------- */

static bool converter_fits(const ffmpeg_decoder *ffmpeg)
{
    const AVFrame *input = ffmpeg->converter_input, *frame = ffmpeg->frame;
    return ffmpeg->converter && input->format == frame->format && input->sample_rate == frame->sample_rate &&
           av_channel_layout_compare(&input->ch_layout, &frame->ch_layout) == 0;
}

static bool open_converter(ffmpeg_decoder *ffmpeg)
{
    AVFrame *input = ffmpeg->converter_input;
    const AVFrame *frame = ffmpeg->frame;
    input->format = frame->format;
    input->sample_rate = frame->sample_rate;
    swr_free(&ffmpeg->converter);
    if (media_check_shape(ffmpeg->source, frame->sample_rate, frame->ch_layout.nb_channels, NULL) !=
            STENO_OK ||
        av_channel_layout_copy(&input->ch_layout, &frame->ch_layout) < 0)
        return false;
    /* As many channels as before are passed through, so that exotic layouts need no matrix. */
    AVChannelLayout plain = {.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = ffmpeg->base.channels};
    const bool is_same = input->ch_layout.nb_channels == plain.nb_channels;
    if (swr_alloc_set_opts2(&ffmpeg->converter, is_same ? &plain : &ffmpeg->layout, AV_SAMPLE_FMT_FLT,
                            ffmpeg->base.sample_rate, is_same ? &plain : &input->ch_layout, input->format,
                            input->sample_rate, 0, NULL) < 0 ||
        swr_init(ffmpeg->converter) < 0)
        swr_free(&ffmpeg->converter);
    return ffmpeg->converter != NULL;
}

/* Appends to `samples`. Without a frame, gives what the converter still holds. */
static steno_status convert(ffmpeg_decoder *ffmpeg, const AVFrame *frame, steno_error *error)
{
    const size_t channels = (size_t)ffmpeg->base.channels;
    const int count = frame ? frame->nb_samples : 0;
    const int room = ffmpeg->converter ? swr_get_out_samples(ffmpeg->converter, count) : 0;
    if (room <= 0)
        return STENO_OK;
    if (!STENO_ARRAY_RESERVE(&ffmpeg->samples, (size_t)room * channels))
        return STENO_FAIL_MEMORY(error);
    uint8_t *to = (uint8_t *)(ffmpeg->samples.items + ffmpeg->samples.count);
    const uint8_t **from = frame ? (const uint8_t **)frame->extended_data : NULL;
    const int made = swr_convert(ffmpeg->converter, &to, room, from, count);
    ffmpeg->samples.count += (size_t)STENO_MAX(made, 0) * channels;
    return STENO_OK;
}

static steno_status convert_frame(ffmpeg_decoder *ffmpeg, media_frame *frame, steno_error *error)
{
    ffmpeg->samples.count = 0;
    if (!converter_fits(ffmpeg)) {
        STENO_TRY(convert(ffmpeg, NULL, error));
        ffmpeg->has_damage = !open_converter(ffmpeg) || ffmpeg->has_damage;
    }
    STENO_TRY(convert(ffmpeg, ffmpeg->frame, error));
    *frame = (media_frame){
        .samples = ffmpeg->samples.items,
        .count = ffmpeg->samples.count / (size_t)ffmpeg->base.channels,
        .time = time_of_frame(ffmpeg),
        .is_damaged = ffmpeg->frame->decode_error_flags != 0,
    };
    return STENO_OK;
}

/* ---- The decoder ----------------------------------------------------------------------------------- */

static steno_status ffmpeg_next(media_decoder *decoder, bool skip, media_frame *frame, steno_error *error)
{
    ffmpeg_decoder *ffmpeg = (ffmpeg_decoder *)decoder;
    if (skip && ffmpeg->can_skip && !ffmpeg->has_frame && read_packet(ffmpeg)) {
        *frame = hollow_frame(ffmpeg);
        ffmpeg->was_skipping = true;
        ffmpeg->has_damage = false;
        return media_source_check(ffmpeg->source, error);
    }
    const decoding result = ffmpeg->has_frame ? DECODED_FRAME : decode(ffmpeg);
    if (result == DECODED_FRAME)
        STENO_TRY(convert_frame(ffmpeg, frame, error));
    else if (result == DECODED_LOSS)
        *frame = hollow_frame(ffmpeg);
    else
        *frame = (media_frame){.time = NAN, .is_end = !ffmpeg->has_damage};

    if (ffmpeg->is_bare && !ffmpeg->was_skipping)
        frame->time = NAN;
    frame->is_damaged = frame->is_damaged || ffmpeg->has_damage || result == DECODED_LOSS;
    ffmpeg->was_skipping = ffmpeg->was_skipping && result != DECODED_FRAME;
    ffmpeg->has_frame = ffmpeg->has_damage = false;
    return media_source_check(ffmpeg->source, error);
}

/* Gives the time of the packet that is then at hand, or NaN. */
static double seek_packet(ffmpeg_decoder *ffmpeg, int64_t timestamp)
{
    const media_container *container = &ffmpeg->container;
    ffmpeg->has_packet = false;
    if (av_seek_frame(container->format, container->track->index, timestamp, AVSEEK_FLAG_BACKWARD) < 0)
        return NAN;
    ffmpeg->has_packet = read_packet(ffmpeg);
    return ffmpeg->has_packet ? time_of(ffmpeg, ffmpeg->packet->pts) : NAN;
}

/* Where the clock may restart, a time cannot be found by seeking, and the reader skips packets instead. */
static double ffmpeg_seek(media_decoder *decoder, double time)
{
    ffmpeg_decoder *ffmpeg = (ffmpeg_decoder *)decoder;
    const media_container *container = &ffmpeg->container;
    const int64_t first = ffmpeg->frame->pts;
    const double timestamp = (time + ffmpeg->origin) / av_q2d(container->track->time_base);
    if (!ffmpeg->can_skip || ffmpeg->source->size < 0 ||
        container->format->iformat->flags & AVFMT_TS_DISCONT ||
        !(time > time_of(ffmpeg, first) && fabs(timestamp) < 0x1p62))
        return 0;
    double reached = seek_packet(ffmpeg, (int64_t)timestamp);
    if (!(reached <= time + 0.5)) /* a damaged index, or none */
        reached = seek_packet(ffmpeg, first);
    ffmpeg->has_frame = false;
    ffmpeg->was_skipping = true;
    avcodec_flush_buffers(ffmpeg->codec);
    return fmax(reached, 0);
}

static void ffmpeg_close(media_decoder *decoder)
{
    ffmpeg_decoder *ffmpeg = (ffmpeg_decoder *)decoder;
    free(ffmpeg->samples.items);
    swr_free(&ffmpeg->converter);
    av_channel_layout_uninit(&ffmpeg->layout);
    av_frame_free(&ffmpeg->converter_input);
    av_frame_free(&ffmpeg->frame);
    av_packet_free(&ffmpeg->packet);
    avcodec_free_context(&ffmpeg->codec);
    media_container_close(&ffmpeg->container);
    free(ffmpeg);
}

static steno_status open_codec(ffmpeg_decoder *ffmpeg, steno_error *error)
{
    const AVStream *track = ffmpeg->container.track;
    const AVCodec *codec = avcodec_find_decoder(track->codecpar->codec_id);
    if (!codec)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "'%s' has audio that FFmpeg cannot decode (%s)",
                          ffmpeg->source->name, avcodec_get_name(track->codecpar->codec_id));
    ffmpeg->codec = avcodec_alloc_context3(codec);
    ffmpeg->packet = av_packet_alloc();
    ffmpeg->frame = av_frame_alloc();
    ffmpeg->converter_input = av_frame_alloc();
    if (!ffmpeg->codec || !ffmpeg->packet || !ffmpeg->frame || !ffmpeg->converter_input ||
        avcodec_parameters_to_context(ffmpeg->codec, track->codecpar) < 0)
        return STENO_FAIL_MEMORY(error);
    ffmpeg->codec->pkt_timebase = track->time_base; /* or dropping the encoder's delay leaves times wrong */

    /* Headers can be wrong or missing, so the first frame tells the shape of the sound. */
    decoding result = avcodec_open2(ffmpeg->codec, codec, NULL) < 0 ? DECODED_END : decode(ffmpeg);
    for (; result == DECODED_LOSS; result = decode(ffmpeg))
        ffmpeg->has_damage = true;
    STENO_TRY(media_source_check(ffmpeg->source, error));
    if (result == DECODED_END)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' is cut off, damaged, or has no sound in it",
                          ffmpeg->source->name);
    ffmpeg->has_frame = true;
    return STENO_OK;
}

static void set_clock(ffmpeg_decoder *ffmpeg)
{
    const media_container *container = &ffmpeg->container;
    const AVFormatContext *format = container->format;
    ffmpeg->is_bare = media_container_is(container, "aac,ac3,aiff,amr,au,dts,eac3,loas,mp3,w64,wav");
    ffmpeg->can_skip = !media_container_is(container, "aac,loas,wav");

    /* Players count from the start of the earliest stream. That may include the few milliseconds that a
     * decoder drops, or be rounded. */
    const double start = format->start_time == AV_NOPTS_VALUE ? 0 : (double)format->start_time / AV_TIME_BASE;
    const double first = time_of_frame(ffmpeg);
    ffmpeg->origin = first < start + 0.01 ? first : start;

    const double stated_end = media_container_stated_end(container, ffmpeg->origin);
    const double overall = format->duration > 0 ? (double)format->duration / AV_TIME_BASE : NAN;
    ffmpeg->base.duration = isnan(stated_end) ? overall : stated_end;
    ffmpeg->base.least_duration = stated_end - 0.25; /* padding is sometimes counted in */
    /* Broadcast streams are spliced, and have no checksum on their timestamps. */
    ffmpeg->base.longest_gap = media_container_is(container, "mpeg,mpegts") ? 60 : INFINITY;
}

steno_status media_other_open(media_decoder **decoder, media_source *source, steno_error *error)
{
    ffmpeg_decoder *ffmpeg = calloc(1, sizeof *ffmpeg);
    if (!ffmpeg)
        return STENO_FAIL_MEMORY(error);
    ffmpeg->base = (media_decoder){.next = ffmpeg_next, .seek = ffmpeg_seek, .close = ffmpeg_close};
    ffmpeg->source = source;
    *decoder = &ffmpeg->base;
    STENO_TRY(media_container_open(&ffmpeg->container, source, error));
    STENO_TRY(open_codec(ffmpeg, error));

    const AVFrame *frame = ffmpeg->frame;
    STENO_TRY(media_check_shape(source, frame->sample_rate, frame->ch_layout.nb_channels, error));
    if (av_channel_layout_copy(&ffmpeg->layout, &frame->ch_layout) < 0)
        return STENO_FAIL_MEMORY(error);
    const int centre = av_channel_layout_index_from_channel(&ffmpeg->layout, AV_CHAN_FRONT_CENTER);
    ffmpeg->base.sample_rate = frame->sample_rate;
    ffmpeg->base.channels = frame->ch_layout.nb_channels;
    ffmpeg->base.centre = STENO_MAX(centre, -1);
    set_clock(ffmpeg);
    return STENO_OK;
}
