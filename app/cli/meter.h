/* A progress bar with the time left, on the terminal's status line. */
#ifndef STENO_CLI_METER_H
#define STENO_CLI_METER_H

/* All zeros has not been shown yet; it times the work from its first showing. */
typedef struct progress_meter {
    double started, first_fraction;
    double advanced, fraction; /* when the work last moved on, and to where */
} progress_meter;

/* `fraction` is from 0 to 1, or NaN if the end is unknown. `amount` says how much is done. */
void meter_show(progress_meter *meter, double fraction, const char *amount);

#endif
