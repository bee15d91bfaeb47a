/* The route of parakeet.cpp's parakeet-server. */
#include "server/answers.h"

#include "output/values.h"
#include "server/upload.h"

enum { REPLY_JSON, REPLY_TEXT, REPLY_VERBOSE_JSON };
enum { GRAIN_WORD = 1 << 0 };

typedef struct parakeet_job {
    upload_job job;
    int format;
    unsigned grains;
} parakeet_job;

static steno_status read_fields(upload_job *job, upload_form *form, steno_error *error)
{
    static const char *const formats[] = {"json", "text", "verbose_json", NULL};
    static const char *const grains[] = {"word", "segment", NULL};
    parakeet_job *parakeet = (parakeet_job *)job;
    form_choice(form, "response_format", formats, &parakeet->format);
    form_choices(form, "timestamp_granularities", grains, &parakeet->grains);
    job->stream.word_times = parakeet->grains & GRAIN_WORD;
    return form_check(form, error);
}

static json_t *describe(upload_job *job, int channel, const steno_segment *segment)
{
    (void)job, (void)channel;
    return json_pack("{so}", "words", upload_words(segment, "conf", false));
}

/* The whole recording is one segment. The peer says "en" whatever it heard, as we do if the model cannot
 * tell. */
static json_t *report(upload_job *job, unsigned grains)
{
    json_t *text = upload_text(job), *duration = value_time(job->progress.duration);
    json_t *object =
        json_pack("{ss ss sO sO s[{si sf so so}]}", "task", "transcribe", "language",
                  job->progress.language ? job->progress.language : "en", "duration", duration, "text", text,
                  "segments", "id", 0, "start", 0.0, "end", duration, "text", text);
    return grains & GRAIN_WORD ? steno_json_with_member(object, "words", upload_take_words(job)) : object;
}

static void reply(upload_job *job)
{
    const parakeet_job *parakeet = (parakeet_job *)job;
    if (parakeet->format == REPLY_TEXT) {
        steno_string text = {0};
        upload_append_text(&text, job);
        request_reply_text(job->request, 200, UPLOAD_TEXT_TYPE, &text);
    } else {
        request_reply_json(job->request, 200,
                           parakeet->format == REPLY_JSON ? json_pack("{so}", "text", upload_text(job))
                                                          : report(job, parakeet->grains));
    }
}

void parakeet_cpp_transcribe(server_request *request)
{
    static const upload_manner manner = {
        .size = sizeof(parakeet_job),
        .ignores_unknown_models = true,
        .read = read_fields,
        .describe = describe,
        .reply = reply,
    };
    upload_answer(request, &manner);
}
