/* The web page, whose files are part of the program. */
#ifndef STENO_APP_SERVER_WEB_H
#define STENO_APP_SERVER_WEB_H

#include "server/request.h"

/* For "/" and "/web/{file}". */
void web_answer(server_request *request);

#endif
