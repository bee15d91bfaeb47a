/* whisper-cli's JSON: a member on each line, indented by tabs. */
#include "output/printable.h"
#include "output/records.h"
#include "output/whisper_cpp_parts.h"

#include <math.h>

typedef struct json_lines {
    steno_string *out;
    int depth;
    bool is_first; /* nothing is in the open object or array yet */
} json_lines;

static void indent(json_lines *json)
{
    steno_string_format(json->out, "%.*s", json->depth, "\t\t\t\t\t\t\t\t");
}

/* `key` is NULL in an array. */
static void begin_member(json_lines *json, const char *key)
{
    steno_string_format(json->out, "%s\n", json->is_first ? "" : ",");
    indent(json);
    if (key)
        steno_string_format(json->out, "\"%s\": ", key);
    json->is_first = false;
}

static void enter(json_lines *json, const char *key, char bracket)
{
    begin_member(json, key);
    steno_string_append(json->out, &bracket, 1);
    json->depth++;
    json->is_first = true;
}

static void leave(json_lines *json, char bracket)
{
    json->depth--;
    json->is_first = false;
    steno_string_format(json->out, "\n");
    indent(json);
    steno_string_append(json->out, &bracket, 1);
}

static void put_string(json_lines *json, const char *key, const char *text)
{
    begin_member(json, key);
    output_append_json_string(json->out, text);
}

static void put_integer(json_lines *json, const char *key, long long number)
{
    begin_member(json, key);
    steno_string_format(json->out, "%lld", number);
}

static void put_boolean(json_lines *json, const char *key, bool value)
{
    begin_member(json, key);
    steno_string_format(json->out, "%s", value ? "true" : "false");
}

/* ---- The model ------------------------------------------------------------------------------------- */

static const char *size_name(int layers)
{
    static const char *const names[] = {
        [4] = "tiny", [6] = "base", [12] = "small", [24] = "medium", [32] = "large"};
    return (size_t)layers < STENO_COUNT(names) && names[layers] ? names[layers] : "unknown";
}

static void put_stack(json_lines *json, const char *key, struct whisper_cpp_stack stack)
{
    enter(json, key, '{');
    put_integer(json, "ctx", stack.positions);
    put_integer(json, "state", stack.width);
    put_integer(json, "head", stack.heads);
    put_integer(json, "layer", stack.layers);
    leave(json, '}');
}

static void put_model(json_lines *json, const whisper_cpp_model *model)
{
    enter(json, "model", '{');
    put_string(json, "type", size_name(model->audio.layers));
    put_boolean(json, "multilingual", model->is_multilingual);
    put_integer(json, "vocab", model->vocabulary);
    put_stack(json, "audio", model->audio);
    put_stack(json, "text", model->text);
    put_integer(json, "mels", model->mels);
    put_integer(json, "ftype", model->file_type);
    leave(json, '}');
}

void whisper_cpp_json_header(steno_string *out, const whisper_cpp_layout *layout)
{
    json_lines json = {out, 1, true};
    steno_string_format(out, "{");
    put_string(&json, "systeminfo", layout->model.system);
    put_model(&json, &layout->model);
    enter(&json, "params", '{');
    put_string(&json, "model", layout->model.path);
    put_string(&json, "language", layout->asked_language);
    put_boolean(&json, "translate", layout->translate);
    leave(&json, '}');
    enter(&json, "result", '{');
    put_string(&json, "language", layout->language);
    leave(&json, '}');
    enter(&json, "transcription", '[');
    steno_string_format(out, "\n");
}

/* ---- Segments -------------------------------------------------------------------------------------- */

static void put_clock_time(json_lines *json, const char *key, double seconds)
{
    begin_member(json, key);
    steno_string_format(json->out, "\"");
    output_append_time(json->out, whisper_cpp_time(seconds), ',');
    steno_string_format(json->out, "\"");
}

static void put_times(json_lines *json, double start, double end)
{
    enter(json, "timestamps", '{');
    put_clock_time(json, "from", start);
    put_clock_time(json, "to", end);
    leave(json, '}');
    enter(json, "offsets", '{');
    put_integer(json, "from", whisper_cpp_time(start));
    put_integer(json, "to", whisper_cpp_time(end));
    leave(json, '}');
}

static void put_token(json_lines *json, const steno_token *token, bool has_dtw_time)
{
    enter(json, NULL, '{');
    put_string(json, "text", token->text);
    if (!isnan(token->start))
        put_times(json, token->start, token->end);
    put_integer(json, "id", token->id);
    begin_member(json, "p");
    steno_string_format(json->out, "%g", (double)token->probability);
    put_integer(json, "t_dtw", has_dtw_time ? whisper_cpp_time(token->end) / 10 : -1);
    leave(json, '}');
}

void whisper_cpp_json_segment(steno_string *out, const whisper_cpp_layout *layout,
                              const steno_segment *segment)
{
    json_lines json = {out, 3, true};
    steno_string_format(out, "\t\t{");
    put_times(&json, segment->start, segment->end);
    steno_string text = {0};
    whisper_cpp_append_text(&text, layout, segment);
    put_string(&json, "text", text.failed ? "" : text.items);
    out->failed = out->failed || text.failed;
    steno_string_free(&text);
    if (layout->tokens) {
        enter(&json, "tokens", '[');
        for (whisper_cpp_tokens it = {.layout = layout, .segment = segment}; whisper_cpp_next_token(&it);)
            put_token(&json, &it.token, layout->dtw_times && !it.is_special);
        leave(&json, ']');
    }
    char speaker[16];
    if (layout->speakers)
        put_string(&json, "speaker", whisper_cpp_speaker(speaker, segment));
    leave(&json, '}');
}
