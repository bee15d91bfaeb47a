#include "cli/microphone.h"

#include "base/error.h"
#include "base/library.h"
#include "cli/platform.h"

#include <stdlib.h>
#include <string.h>

/* The little of SDL2's binary interface that is used. */
enum {
    SDL_INIT_AUDIO = 0x10,
    SDL_AUDIO_S16LSB = 0x8010,
    SDL_AUDIO_ALLOW_FREQUENCY_CHANGE = 1,
    SDL_AUDIO_STOPPED = 0,
};

typedef struct sdl_audio_spec {
    int frequency;
    uint16_t format;
    uint8_t channels, silence;
    uint16_t samples, padding;
    uint32_t size;
    steno_function *callback; /* NULL: SDL queues what it records */
    void *user;
} sdl_audio_spec;

typedef struct sdl_functions {
    int (*set_hint)(const char *name, const char *value);
    int (*init)(uint32_t parts);
    void (*quit)(void);
    const char *(*get_error)(void);
    void (*delay)(uint32_t ms);
    uint32_t (*open_device)(const char *name, int captures, const sdl_audio_spec *wanted, sdl_audio_spec *got,
                            int allowed_changes);
    void (*pause_device)(uint32_t device, int pauses);
    int (*get_status)(uint32_t device);
    uint32_t (*dequeue)(uint32_t device, void *bytes, uint32_t size);
    uint32_t (*get_queued_size)(uint32_t device);
} sdl_functions;

/* In the same order. */
static const char *const function_names[] = {
    "SDL_SetHint",
    "SDL_Init",
    "SDL_Quit",
    "SDL_GetError",
    "SDL_Delay",
    "SDL_OpenAudioDevice",
    "SDL_PauseAudioDevice",
    "SDL_GetAudioDeviceStatus",
    "SDL_DequeueAudio",
    "SDL_GetQueuedAudioSize",
};

_Static_assert(sizeof(sdl_functions) == STENO_COUNT(function_names) * sizeof(steno_function *),
               "every function has a name");

enum { SAMPLES_PER_BUFFER = 512 };

struct microphone {
    sdl_functions sdl;
    uint32_t device;
};

static bool load(sdl_functions *sdl)
{
    void *library = platform_open_sdl();
    steno_function *functions[STENO_COUNT(function_names)];
    for (size_t i = 0; i < STENO_COUNT(functions); i++) {
        functions[i] = library ? steno_library_find(library, function_names[i]) : NULL;
        if (!functions[i])
            return false;
    }
    memcpy(sdl, (const void *)functions, sizeof *sdl);
    return true;
}

steno_status microphone_open(microphone **opened, int *sample_rate, steno_error *error)
{
    *opened = NULL;
    sdl_functions sdl;
    if (!load(&sdl))
        return STENO_FAIL(
            error, STENO_ERROR_UNSUPPORTED,
            "the microphone needs the SDL2 library: install it (on Debian, libsdl2-2.0-0), or pipe "
            "raw audio into 'steno live -'");
    microphone *input = calloc(1, sizeof *input);
    if (!input)
        return STENO_FAIL_MEMORY(error);
    input->sdl = sdl;
    sdl.set_hint("SDL_NO_SIGNAL_HANDLERS", "1");
    sdl.set_hint("SDL_APP_NAME", "steno");
    const sdl_audio_spec wanted = {
        .frequency = *sample_rate, .format = SDL_AUDIO_S16LSB, .channels = 1, .samples = SAMPLES_PER_BUFFER};
    sdl_audio_spec got = wanted;
    if (sdl.init(SDL_INIT_AUDIO) == 0)
        input->device = sdl.open_device(NULL, 1, &wanted, &got, SDL_AUDIO_ALLOW_FREQUENCY_CHANGE);
    if (input->device == 0) {
        steno_error_set(error, STENO_ERROR_IO,
                        "no microphone can be opened (%s); check the system's sound settings",
                        sdl.get_error());
        microphone_close(input);
        return STENO_ERROR_IO;
    }
    *sample_rate = got.frequency;
    *opened = input;
    return STENO_OK;
}

void microphone_close(microphone *input)
{
    if (input)
        input->sdl.quit(); /* which closes the device */
    free(input);
}

void microphone_record(microphone *input, bool is_on)
{
    input->sdl.pause_device(input->device, !is_on);
}

steno_status microphone_read(microphone *input, void *bytes, size_t *size, int wait_ms, steno_error *error)
{
    if (input->sdl.get_status(input->device) == SDL_AUDIO_STOPPED)
        return STENO_FAIL(error, STENO_ERROR_IO, "the microphone was disconnected");
    *size = input->sdl.dequeue(input->device, bytes, (uint32_t)*size);
    if (*size == 0)
        input->sdl.delay((uint32_t)wait_ms);
    return STENO_OK;
}

size_t microphone_backlog(const microphone *input)
{
    return input->sdl.get_queued_size(input->device);
}
