/* The inside of a request and its reply, for the files between libmicrohttpd and the routes. */
#ifndef STENO_APP_SERVER_EXCHANGE_H
#define STENO_APP_SERVER_EXCHANGE_H

#include "server/routes.h"

#include <microhttpd.h>

typedef struct reply_header {
    const char *name, *value;
} reply_header;

/* A reply waits here until libmicrohttpd can take it. */
typedef struct server_reply {
    unsigned status; /* 0 until there is one */
    STENO_ARRAY(reply_header) headers;
    steno_string body;         /* or the part in hand; its `failed` stands for the whole reply */
    size_t sent;               /* of that part */
    request_producer *produce; /* NULL once it has given its last */
    request_socket_handler *handle;
} server_reply;

struct server_request {
    server_state *server;
    struct MHD_Connection *connection;
    server_socket socket;
    unsigned long long id;
    double started;
    char method[16];
    const char *path;
    server_dialect dialect;
    const server_route *route; /* NULL if there is none */
    bool holds[SERVER_PLACE_COUNT];

    bool is_body_due;   /* the client has more to send */
    uint64_t body_size; /* so far */
    struct MHD_PostProcessor *parser;
    upload_form form;

    void *context;
    void (*release)(void *context);
    server_reply reply;
    steno_arena arena;
};

/* guard.c: sees to the Origin, the method, the key and the limits, and replies unless the route may. */
bool guard_admit(server_request *request, bool is_connection_counted);

/* body.c: each replies if it refuses the upload, or cannot take it. */
void body_start(server_request *request);
void body_append(server_request *request, const char *bytes, size_t size);
void body_finish(server_request *request);

/* reply.c: false if the connection is to be closed. */
bool reply_queue(server_request *request);
/* In the middle of a body, where libmicrohttpd takes no reply, it goes to the socket itself. */
void reply_interrupt(server_request *request);

#endif
