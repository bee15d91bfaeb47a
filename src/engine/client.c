#include "engine/client.h"

void steno_client_init(steno_client *client)
{
    *client = (steno_client){0};
    steno_mutex_init(&client->lock);
    steno_condition_init(&client->has_news);
}

void steno_client_destroy(steno_client *client)
{
    /* Whoever cleared the last `is_out` may still hold the lock. */
    steno_mutex_lock(&client->lock);
    steno_mutex_unlock(&client->lock);
    steno_condition_destroy(&client->has_news);
    steno_mutex_destroy(&client->lock);
}

uint64_t steno_client_news(steno_client *client)
{
    steno_mutex_lock(&client->lock);
    const uint64_t news = client->news;
    steno_mutex_unlock(&client->lock);
    return news;
}

bool steno_client_await(steno_client *client, uint64_t news, double deadline)
{
    steno_mutex_lock(&client->lock);
    while (client->news == news && steno_condition_wait_until(&client->has_news, &client->lock, deadline))
        continue;
    const bool has_news = client->news != news;
    steno_mutex_unlock(&client->lock);
    return has_news;
}

bool steno_client_is_quiet(steno_client *client, uint64_t news)
{
    steno_mutex_lock(&client->lock);
    const bool is_quiet = client->news == news && client->promised == 0;
    steno_mutex_unlock(&client->lock);
    return is_quiet;
}

static void tell_and_unlock(steno_client *client)
{
    client->news++;
    steno_condition_wake_all(&client->has_news);
    steno_mutex_unlock(&client->lock);
}

void steno_client_notify(steno_client *client)
{
    steno_mutex_lock(&client->lock);
    tell_and_unlock(client);
}

void steno_client_promise(steno_client *client, atomic_bool *is_out)
{
    steno_mutex_lock(&client->lock);
    client->promised++;
    atomic_store(is_out, true);
    steno_mutex_unlock(&client->lock);
}

void steno_client_keep_promise(steno_client *client, atomic_bool *is_out)
{
    steno_mutex_lock(&client->lock);
    client->promised--;
    atomic_store(is_out, false);
    tell_and_unlock(client);
}
