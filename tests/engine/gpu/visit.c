#include "engine/gpu/visit.h"

#include "engine/model.h"
#include "models/conformer/shape.h"

#include <stdlib.h>
#include <string.h>

static visit_scene scene;
static steno_samples speech;
static char *texts[2]; /* as the CPU hears it, and as the GPU does */

/* Lavapipe runs even the small trained models too slowly to be started a hundred times. */
static const char *generate_parakeet(void)
{
    steno_model_file file = {0};
    conformer_shape shape;
    assert_ok(steno_family_imitate(&file.checkpoint, "parakeet-v3", &error));
    assert_ok(steno_conformer_shape_read(&shape, file.checkpoint.keys, "", &error));
    shape.mels = 16;
    shape.channels = shape.width = shape.hidden = shape.predictor_width = 32;
    shape.layers = shape.heads = 1;
    json_decref(file.checkpoint.keys);
    file.checkpoint.keys = steno_conformer_shape_keys(&shape);
    const char *path = support_temporary_path("parakeet.gguf");
    assert_ok(steno_blueprint_invent(&file.blueprint, &file.checkpoint, &error));
    assert_ok(steno_model_file_write(&file, path, STENO_F16, NULL, &error));
    steno_model_file_close(&file);
    return path;
}

/* `*text` is for `free`. */
static steno_status transcribe(steno_model *model, char **text, steno_error *error)
{
    steno_stream_options options = fixture_stream_options();
    options.vad = false;
    steno_transcript *transcript;
    STENO_TRY(steno_transcribe(&transcript, model, speech.items, STENO_SAMPLE_RATE, &options, error));
    *text = steno_format("%s", transcript->text);
    steno_transcript_free(transcript);
    return *text ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static void find_device(void)
{
    steno_vulkan_device_close(driver_open(STENO_VULKAN_PLAIN));
    steno_vulkan_device *device;
    assert_ok(driver_try_open(&device, STENO_VULKAN_COOPERATIVE, &error));
    assert_true(device->plan.tier == STENO_VULKAN_COOPERATIVE || !getenv("STENO_TEST_VULKAN_COOPERATIVE"));
    scene = (visit_scene){.tier = device->plan.tier, .capabilities = device->capabilities};
    snprintf(scene.device, sizeof scene.device, "vulkan:%d", device->index);
    steno_vulkan_device_close(device);
}

const visit_scene *visit_set_scene(void)
{
    driver = (driver_state){0};
    if (texts[1])
        return &scene;
    find_device();
    scene.model = generate_parakeet();
    fixture_append_audio(&speech, support_source_path("samples/hello.wav"));
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        steno_model *model =
            fixture_open_model(scene.model, (fixture_setup){.device = on_gpu ? scene.device : NULL});
        assert_ok(transcribe(model, &texts[on_gpu], &error));
        assert_true(*texts[on_gpu] && !steno_model_get_info(model)->tier == !on_gpu);
        steno_model_close(model);
    }
    driver = (driver_state){0};
    return &scene;
}

static void append_line(void *user, steno_log_level level, const char *message)
{
    if (level != STENO_LOG_DEBUG)
        steno_string_format(user, "%s\n", message);
}

steno_runtime_options visit_options(const char *cache_folder, steno_string *log)
{
    steno_runtime_options options;
    steno_runtime_options_init(&options, sizeof options);
    options.device = scene.device;
    options.threads = 1;
    options.cache_folder = cache_folder;
    options.log = log ? append_line : NULL;
    options.log_user = log;
    return options;
}

steno_status visit_open_runtime(steno_runtime **runtime, const char *cache_folder, steno_string *log,
                                steno_error *error)
{
    const steno_runtime_options options = visit_options(cache_folder, log);
    return steno_runtime_open_through(runtime, &options, driver_entry(), error);
}

steno_status visit_open_model(steno_model **model, steno_runtime *runtime, const char *path,
                              steno_error *error)
{
    steno_model_options options;
    steno_model_options_init(&options, sizeof options);
    options.runtime = runtime;
    return steno_model_open(model, path, &options, error);
}

steno_status visit_transcribe(steno_model *model, steno_error *error)
{
    char *text;
    STENO_TRY(transcribe(model, &text, error));
    const char *right = texts[steno_model_get_info(model)->tier != NULL];
    const steno_status status =
        strcmp(text, right) == 0 ? STENO_OK
                                 : STENO_FAIL(error, STENO_ERROR_INTERNAL, "'%s' is not '%s'", text, right);
    free(text);
    return status;
}
