/* Wyoming, the protocol of Home Assistant's voice services. */
#ifndef STENO_APP_SERVER_REALTIME_WYOMING_H
#define STENO_APP_SERVER_REALTIME_WYOMING_H

#include "server/realtime/session.h"

/* NULL if memory ran out. */
realtime_session *wyoming_open(server_state *server);

#endif
