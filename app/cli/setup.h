/* From settings to a runtime and a model, with progress on the terminal. Ctrl-C cancels each step. */
#ifndef STENO_CLI_SETUP_H
#define STENO_CLI_SETUP_H

#include "cli/settings.h"
#include "hub/hub.h"

/* First thing in the `main` of every program, in place of `platform_start`. It does not return in a process
 * that was started only to try a GPU's driver. */
void setup_start(int count, char **arguments);
/* `platform_interrupted` as a callback for cancelling; `user` is not read. */
bool setup_is_interrupted(void *user);

/* `settings->runtime` with the terminal's log, the cache folder and a child process as the probe. */
steno_runtime_options setup_runtime_options(const cli_settings *settings);
steno_status setup_runtime(steno_runtime **runtime, const cli_settings *settings, steno_error *error);
/* Downloads the model if it must and may. `*path` is for `free`. */
steno_status setup_model_path(char **path, const char *name, bool offline, steno_error *error);
/* The same with the caller's `options`, whose callbacks are replaced. */
steno_status setup_download(char **path, const char *name, hub_options options, steno_error *error);
steno_model_options setup_model_options(const cli_settings *settings, steno_runtime *runtime);
steno_status setup_model(steno_model **model, const char *name, const cli_settings *settings,
                         steno_runtime *runtime, steno_error *error);
/* Whether the model can do what `settings->stream` demands, so that it is said once and not for each input.
 */
steno_status setup_check_stream(steno_model *model, const cli_settings *settings, steno_error *error);

#endif
