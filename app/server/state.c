#include "server/state.h"

bool server_enter(server_state *server, server_place place)
{
    const server_limits *limits = &server->config->limits;
    const int limit = place == SERVER_REQUEST  ? limits->requests
                      : place == SERVER_STREAM ? limits->streams
                                               : limits->connections;
    int taken = server->taken[place];
    while (taken < limit)
        if (atomic_compare_exchange_weak(&server->taken[place], &taken, taken + 1))
            return true;
    return false;
}

void server_leave(server_state *server, server_place place)
{
    server->taken[place]--;
}

unsigned long long server_next_id(server_state *server)
{
    return ++server->last_id;
}
