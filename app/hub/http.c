#include "hub/http.h"

#include "base/error.h"
#include "base/thread.h"
#include "hub/cache.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ATTEMPTS = 5,     /* in a row that bring no new byte */
    MAX_RETRY_AFTER = 30, /* seconds; a server that asks for more is not waited for */
    STALL_SECONDS = 30,   /* unless HF_HUB_DOWNLOAD_TIMEOUT says otherwise */
};
static const double first_backoff = 0.25; /* seconds; it doubles */
static const double cancel_interval = 0.1;

struct hub_http {
    CURL *curl;
    struct curl_slist *authorization; /* NULL without a token */
    char *endpoint;                   /* without a slash at its end */
    char *host;                       /* for messages, as the endpoint may hold a password */
    const hub_options *options;
    bool has_answered;
    char detail[CURL_ERROR_SIZE];
    /* Of the request in flight. */
    hub_sink *sink;
    steno_error sink_error;
};

static bool is_cancelled(const hub_options *options)
{
    return options->is_cancelled && options->is_cancelled(options->user);
}

static steno_status fail_as_cancelled(steno_error *error)
{
    return STENO_FAIL(error, STENO_ERROR_CANCELLED, "it was interrupted; the next try resumes it");
}

steno_status hub_pause(const hub_options *options, double seconds, steno_error *error)
{
    const double end = steno_clock() + seconds;
    while (!is_cancelled(options)) {
        const double now = steno_clock();
        if (now >= end)
            return STENO_OK;
        steno_sleep(STENO_MIN(end - now, cancel_interval));
    }
    return fail_as_cancelled(error);
}

/* ---- Callbacks ------------------------------------------------------------------------------------- */

static long response_code(const hub_http *http)
{
    long code = 0;
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &code);
    return code;
}

static size_t on_body(char *bytes, size_t one, size_t count, void *context)
{
    (void)one;
    hub_http *http = context;
    hub_sink *sink = http->sink;
    if (response_code(http) >= 300)
        return 0; /* an error page; the code says enough */
    if (count > sink->limit - sink->size) {
        steno_error_set(&http->sink_error, STENO_ERROR_FORMAT,
                        "%s sent more data than it should, over %llu bytes; check HF_ENDPOINT and any proxy",
                        http->host, (unsigned long long)sink->limit);
        return 0;
    }
    if (sink->append(sink->context, bytes, count, &http->sink_error) != STENO_OK)
        return 0;
    sink->size += count;
    return count;
}

static int on_tick(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_put, curl_off_t put)
{
    (void)to_get, (void)got, (void)to_put, (void)put;
    const hub_http *http = context;
    return is_cancelled(http->options);
}

/* ---- Setting up ------------------------------------------------------------------------------------ */

static steno_status read_endpoint(hub_http *http, steno_error *error)
{
    const char *setting = http->options->endpoint ? http->options->endpoint : hub_setting("HF_ENDPOINT");
    const char *endpoint = setting ? setting : "https://huggingface.co";
    size_t length = strlen(endpoint);
    while (length > 0 && endpoint[length - 1] == '/')
        length--;
    http->endpoint = steno_format("%.*s", (int)length, endpoint);
    CURLU *url = http->endpoint ? curl_url() : NULL;
    if (!url)
        return STENO_FAIL_MEMORY(error);
    const bool valid = (curl_strnequal(endpoint, "https://", 8) || curl_strnequal(endpoint, "http://", 7)) &&
                       curl_url_set(url, CURLUPART_URL, http->endpoint, 0) == CURLUE_OK &&
                       curl_url_get(url, CURLUPART_HOST, &http->host, 0) == CURLUE_OK;
    curl_url_cleanup(url);
    return valid ? STENO_OK
                 : STENO_FAIL(error, STENO_ERROR_ARGUMENT, "%s is not an http:// or https:// address",
                              http->options->endpoint ? "the mirror" : "HF_ENDPOINT");
}

/* A token read from a file often comes with a line end. */
static steno_status read_token(hub_http *http, steno_error *error)
{
    static const char blanks[] = " \t\r\n";
    const char *token = hub_setting("HF_TOKEN");
    if (!token)
        return STENO_OK;
    token += strspn(token, blanks);
    const size_t length = strcspn(token, blanks);
    if (token[length + strspn(token + length, blanks)] != '\0')
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "HF_TOKEN has a space or a line break within it");
    if (length == 0)
        return STENO_OK;
    char *header = steno_format("Authorization: Bearer %.*s", (int)length, token);
    http->authorization = header ? curl_slist_append(NULL, header) : NULL;
    free(header);
    return http->authorization ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static long stall_seconds(void)
{
    const char *setting = hub_setting("HF_HUB_DOWNLOAD_TIMEOUT");
    const long seconds = setting ? strtol(setting, NULL, 10) : 0;
    return seconds > 0 ? STENO_MIN(seconds, 3600) : STALL_SECONDS;
}

/* libcurl reads the proxy variables itself. It drops the Authorization header when a redirect changes the
 * host, the port or the scheme. */
static bool configure(hub_http *http)
{
    CURL *curl = http->curl;
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, http->authorization);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, stall_seconds());
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, stall_seconds());
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L * 1024);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->detail);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, http);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, http);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);

    const char *protocols = curl_strnequal(http->endpoint, "https:", 6) ? "https" : "http,https";
    const char *authorities = hub_setting("SSL_CERT_FILE");
    return curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, protocols) == CURLE_OK &&
           curl_easy_setopt(curl, CURLOPT_USERAGENT, "steno") == CURLE_OK &&
           (!authorities || curl_easy_setopt(curl, CURLOPT_CAINFO, authorities) == CURLE_OK);
}

steno_status hub_http_open(hub_http **opened, const hub_options *options, steno_error *error)
{
    hub_http *http = *opened = calloc(1, sizeof *http);
    if (!http)
        return STENO_FAIL_MEMORY(error);
    http->options = options;
    http->curl = curl_easy_init();
    STENO_TRY(read_endpoint(http, error));
    STENO_TRY(read_token(http, error));
    if (!http->curl || !configure(http))
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "libcurl cannot start, or lacks HTTPS");
    return STENO_OK;
}

void hub_http_close(hub_http *http)
{
    if (!http)
        return;
    curl_easy_cleanup(http->curl);
    curl_slist_free_all(http->authorization);
    curl_free(http->host);
    free(http->endpoint);
    free(http);
}

/* ---- Failures -------------------------------------------------------------------------------------- */

/* Of the last response; "" if it has none. */
static const char *header_value(hub_http *http, const char *name)
{
    struct curl_header *header;
    return curl_easy_header(http->curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : "";
}

/* To a stranger the hub answers 401 for a repository that does not exist, as for a private one. */
static const char *explain_refusal(hub_http *http, long code)
{
    if (strcmp(header_value(http, "X-Error-Code"), "GatedRepo") == 0)
        return "keeps it gated; accept its terms on its page, and set HF_TOKEN to a token of that account";
    if (code == 401 && http->authorization)
        return "does not accept HF_TOKEN for it; check the name, and renew or unset the token";
    if (code == 401 || code == 404)
        return "has nothing of that name; check it, or set HF_TOKEN to a token that may read it";
    if (code == 403)
        return "forbids it; set HF_TOKEN to a token that may read it, and check any proxy";
    if (code == 429)
        return http->authorization ? "is limiting requests; wait a few minutes"
                                   : "is limiting requests; wait a few minutes, or set HF_TOKEN";
    return code >= 500 ? "is not working; try again later"
                       : "refuses the request; check HF_ENDPOINT and any proxy";
}

static steno_status fail_on_response(hub_http *http, CURLcode result, steno_error *error)
{
    const long code = response_code(http);
    if (code >= 400)
        return STENO_FAIL(error, STENO_ERROR_IO, "%s %s (HTTP %ld)", http->host, explain_refusal(http, code),
                          code);
    const char *detail = result == CURLE_OK ? "the data ended early"
                         : http->detail[0]  ? http->detail
                                            : curl_easy_strerror(result);
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return STENO_FAIL(
            error, STENO_ERROR_IO,
            "cannot trust %s (%s); behind a proxy that inspects traffic, set SSL_CERT_FILE to its "
            "certificate",
            http->host, detail);
    if (!http->has_answered)
        return STENO_FAIL(
            error, STENO_ERROR_IO,
            "cannot reach %s (%s); check the network and any proxy, or use a model that is local "
            "or cached",
            http->host, detail);
    return STENO_FAIL(error, STENO_ERROR_IO, "the transfer from %s failed (%s); try again to resume it",
                      http->host, detail);
}

static bool may_pass(const hub_http *http, CURLcode result)
{
    const long code = response_code(http);
    if (code >= 400)
        return code == 408 || code == 429 || code >= 500;
    switch (result) {
    case CURLE_OK: /* but short */
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    /* A machine that is offline should hear so at once. */
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
        return http->has_answered;
    default:
        return false;
    }
}

/* ---- Requests -------------------------------------------------------------------------------------- */

static steno_status empty_sink(hub_sink *sink, steno_error *error)
{
    sink->size = 0;
    return sink->empty(sink->context, error);
}

/* One request, from the endpoint again, because the signed addresses that it redirects to expire. Fails only
 * if the sink does or the user cancels; the rest is in `*result` and the response code. */
static steno_status request(CURLcode *result, hub_http *http, steno_error *error)
{
    curl_easy_setopt(http->curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)http->sink->size);
    http->sink_error.status = STENO_OK;
    *result = curl_easy_perform(http->curl);
    http->has_answered |= response_code(http) != 0;
    STENO_TRY(steno_error_pass(error, &http->sink_error));
    return *result == CURLE_ABORTED_BY_CALLBACK ? fail_as_cancelled(error) : STENO_OK;
}

/* Asks for the rest of the body, or for all of it where that cannot be had. */
static steno_status attempt(CURLcode *result, hub_http *http, steno_error *error)
{
    hub_sink *sink = http->sink;
    if (sink->resumable && sink->size > 0) {
        STENO_TRY(request(result, http, error));
        const long code = response_code(http);
        const bool lacks_ranges = code == 416 || (code < 300 && *result == CURLE_RANGE_ERROR);
        if (!lacks_ranges)
            return STENO_OK;
    }
    if (sink->size > 0)
        STENO_TRY(empty_sink(sink, error));
    return request(result, http, error);
}

steno_status hub_http_get(hub_http *http, const char *target, hub_sink *sink, steno_error *error)
{
    char *url = steno_format("%s/%s", http->endpoint, target);
    const bool is_set = url && curl_easy_setopt(http->curl, CURLOPT_URL, url) == CURLE_OK;
    free(url);
    if (!is_set)
        return STENO_FAIL_MEMORY(error);
    http->sink = sink;

    uint64_t furthest = sink->size;
    for (int failures = 0;;) {
        CURLcode result;
        STENO_TRY(attempt(&result, http, error));
        if (result == CURLE_OK && response_code(http) < 300 &&
            (!sink->resumable || sink->size == sink->limit))
            return STENO_OK;
        failures = sink->size > furthest ? 1 : failures + 1;
        furthest = STENO_MAX(furthest, sink->size);
        curl_off_t asked = 0;
        curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &asked);
        if (!may_pass(http, result) || failures == MAX_ATTEMPTS || asked > MAX_RETRY_AFTER)
            return fail_on_response(http, result, error);
        const double backoff = first_backoff * (1 << (failures - 1));
        STENO_TRY(hub_pause(http->options, STENO_MAX(backoff, (double)asked), error));
    }
}

/* Link: <https://host/path?cursor=abc>; rel="next" */
const char *hub_http_next_query(hub_http *http, size_t *length)
{
    const char *links = header_value(http, "Link");
    const char *query = strstr(links, "rel=\"next\"");
    while (query && query > links && *query != '?')
        query--;
    if (!query || *query != '?')
        return NULL;
    *length = strcspn(query, ">");
    return query;
}
