#include "cli/captions.h"

#include "cli/platform.h"
#include "cli/terminal.h"
#include "output/printable.h"

#include <string.h>
#include <utf8proc.h>

#define ERASE_LINE "\r\033[K"
#define DIM "\033[2m"
#define PLAIN "\033[m"

static void erase_partial(cli_captions *captions)
{
    if (captions->shows_partial)
        platform_write_stdout(ERASE_LINE, strlen(ERASE_LINE));
    captions->shows_partial = false;
}

static int next_width(const char **text)
{
    return utf8proc_charwidth(output_printable(output_next_character(text)));
}

/* As much of its end as fits. */
static const char *tail_of(const char *text, int columns)
{
    int width = 0;
    for (const char *at = text; *at;)
        width += next_width(&at);
    while (width > columns)
        width -= next_width(&text);
    return text;
}

/* It stays within one line, which can be taken back whatever has happened to the window. */
static void draw_partial(cli_captions *captions, const char *text)
{
    const int columns = platform_is_terminal(stdout) ? platform_terminal_columns() : 0;
    if (columns == 0)
        return;
    steno_string *line = &captions->line;
    steno_string_format(line, ERASE_LINE DIM);
    output_append_printable(line, tail_of(text + strspn(text, " "), columns - 1));
    steno_string_format(line, PLAIN);
    captions->shows_partial = !line->failed && platform_write_stdout(line->items, line->count);
    line->count = 0;
}

steno_status captions_show(cli_captions *captions, const steno_event *event, steno_error *error)
{
    if (event->segment || event->warning || event->type == STENO_EVENT_ENDPOINT)
        erase_partial(captions);
    if (event->warning)
        terminal_warn(NULL, event->warning);
    if (captions->as_json) {
        output_append_event(&captions->line, event);
    } else if (event->type == STENO_EVENT_PARTIAL) {
        draw_partial(captions, event->text);
    } else if (event->segment) {
        output_append_printable(&captions->line, event->segment->text + strspn(event->segment->text, " "));
        steno_string_format(&captions->line, "\n");
    }
    return terminal_write(&captions->line, error);
}

void captions_close(cli_captions *captions)
{
    erase_partial(captions);
    steno_string_free(&captions->line);
}
