/* What the routes do, for their table. */
#ifndef STENO_APP_SERVER_ANSWERS_H
#define STENO_APP_SERVER_ANSWERS_H

#include "server/request.h"

/* openai.c */
void openai_transcribe(server_request *request);
void openai_translate(server_request *request);

/* status.c */
void status_health(server_request *request);
void status_ready(server_request *request);
void status_version(server_request *request);
void status_metrics(server_request *request);
void status_models(server_request *request);
void status_model(server_request *request);
void status_openapi(server_request *request);

/* The other servers' own, each in the file of that name. */
void whisper_cpp_infer(server_request *request);
void parakeet_cpp_transcribe(server_request *request);
void nemo_speech_transcribe(server_request *request);
void nemo_speech_refuse_feature(server_request *request);
void nemo_speech_ready(server_request *request);
void nemo_speech_models(server_request *request);

#endif
