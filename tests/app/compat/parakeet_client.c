/* A program that knows only parakeet.cpp's C interface: `parakeet_client MODEL WAV` prints the text, or why
 * there is none. */
#include "parakeet_capi.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    parakeet_ctx *ctx = parakeet_capi_load(arguments[1]);
    char *text = ctx ? parakeet_capi_transcribe_path(ctx, arguments[2], 0) : NULL;
    if (text)
        printf("text: %s\n", text);
    else
        printf("%s: %s\n", ctx ? "no text" : "no context", parakeet_capi_last_error(ctx));
    parakeet_capi_free_string(text);
    parakeet_capi_free(ctx);
    return 0;
}
