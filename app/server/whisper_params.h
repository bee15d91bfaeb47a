/* Those of whisper.cpp's settings that are not simply a field of `steno_stream_options`. Its command line and
 * its server's requests have the same ones. */
#ifndef STENO_APP_SERVER_WHISPER_PARAMS_H
#define STENO_APP_SERVER_WHISPER_PARAMS_H

#include "media/media.h"

/* All zeros keeps the options as they are. */
typedef struct whisper_params {
    int offset_t, duration; /* milliseconds */
    int offset_n;           /* added to SRT's numbers */
    int max_context;        /* tokens; negative: most; 0: none, so windows are decoded side by side */
    int audio_ctx;          /* the encoder's positions; 0: all */
    float vad_max_speech_duration_s;
    bool split_on_word, detect_language, diarize, no_timestamps, no_language_probabilities;
    bool dtw;             /* give each token a `t_dtw` */
    bool assumes_english; /* if Whisper is given no language */
} whisper_params;

/* Sets the defaults that whisper-cli and whisper-server share, where they are not steno's. */
void whisper_params_init(whisper_params *params, steno_stream_options *stream);
/* With `diarize`, pass the recording on with `joins_channels`. */
void whisper_params_apply_to_media(const whisper_params *params, media_options *media);
/* After the plain fields have been set. Gives a sentence to warn with if a wish has no effect, else NULL. */
const char *whisper_params_apply(const whisper_params *params, const steno_model_info *model,
                                 steno_stream_options *stream);

#endif
