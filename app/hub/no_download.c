#include "hub/download.h"

#include "base/error.h"

steno_status hub_download(const hub_slot *slot, const char *model, const hub_options *options,
                          steno_error *error)
{
    (void)model;
    (void)options;
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                      "this steno was built without downloads; give a path, or put the model's files in '%s'",
                      slot->whole);
}
