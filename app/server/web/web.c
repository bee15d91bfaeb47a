#include "server/web/web.h"

#include <string.h>

#define SCRIPT "text/javascript; charset=utf-8"

#define FILES(X)                                                                                             \
    X(web_index_html, "/", "text/html; charset=utf-8")                                                       \
    X(web_style_css, "/web/style.css", "text/css; charset=utf-8")                                            \
    X(web_icon_svg, "/web/icon.svg", "image/svg+xml")                                                        \
    X(web_main_js, "/web/main.js", SCRIPT)                                                                   \
    X(web_api_js, "/web/api.js", SCRIPT)                                                                     \
    X(web_microphone_js, "/web/microphone.js", SCRIPT)                                                       \
    X(web_capture_js, "/web/capture.js", SCRIPT)                                                             \
    X(web_transcript_js, "/web/transcript.js", SCRIPT)                                                       \
    X(web_waveform_js, "/web/waveform.js", SCRIPT)

#define DECLARE(symbol, path, type)                                                                          \
    extern const uint32_t symbol[];                                                                          \
    extern const size_t symbol##_size;
FILES(DECLARE)

static const struct {
    const char *path, *type;
    const void *bytes;
    const size_t *size;
} files[] = {
#define DESCRIBE(symbol, path, type) {path, type, symbol, &symbol##_size},
    FILES(DESCRIBE)};

/* The browser then refuses any request to another host, any inline script, and being framed. */
static const char policy[] = "default-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; "
                             "frame-ancestors 'none'";

void web_answer(server_request *request)
{
    for (size_t i = 0; request_server(request)->config->has_page && i < STENO_COUNT(files); i++) {
        if (strcmp(request_path(request), files[i].path) != 0)
            continue;
        request_add_header(request, "Content-Security-Policy", policy);
        request_add_header(request, "Cache-Control", "no-cache");
        request_reply(request, 200, files[i].type, files[i].bytes, *files[i].size);
        return;
    }
    request_refuse(request, 404, "not_found", "there is no such page");
}
