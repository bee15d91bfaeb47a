/* A file's hash as the hub states it. */
#ifndef STENO_APP_HUB_CHECKSUM_H
#define STENO_APP_HUB_CHECKSUM_H

#include "hub/repository.h"

#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>

typedef struct hub_checksum {
    const struct nettle_hash *algorithm;
    union {
        struct sha1_ctx sha1;
        struct sha256_ctx sha256;
    } state;
} hub_checksum;

void hub_checksum_start(hub_checksum *checksum, const hub_file *file);
void hub_checksum_add(hub_checksum *checksum, const void *bytes, size_t count);
/* Ends it. */
bool hub_checksum_matches(hub_checksum *checksum, const hub_file *file);

#endif
