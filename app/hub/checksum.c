#include "hub/checksum.h"

#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/version.h>
#include <stdio.h>
#include <string.h>

void hub_checksum_start(hub_checksum *checksum, const hub_file *file)
{
    checksum->algorithm = file->is_lfs ? &nettle_sha256 : &nettle_sha1;
    checksum->algorithm->init(&checksum->state);
    if (file->is_lfs)
        return;
    char header[32];
    snprintf(header, sizeof header, "blob %" PRIu64, file->size);
    hub_checksum_add(checksum, header, strlen(header) + 1); /* git hashes the NUL too */
}

void hub_checksum_add(hub_checksum *checksum, const void *bytes, size_t count)
{
    checksum->algorithm->update(&checksum->state, count, bytes);
}

bool hub_checksum_matches(hub_checksum *checksum, const hub_file *file)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    const size_t size = checksum->algorithm->digest_size;
#if NETTLE_VERSION_MAJOR >= 4
    checksum->algorithm->digest(&checksum->state, digest);
#else
    checksum->algorithm->digest(&checksum->state, size, digest);
#endif
    char hex[2 * sizeof digest + 1] = "";
    base16_encode_update(hex, size, digest);
    return strcmp(hex, file->hash) == 0;
}
