#include "cli/meter.h"

#include "base/thread.h"
#include "cli/quantity.h"
#include "cli/terminal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    WIDEST_BAR = 30,
    NARROWEST_BAR = 5,
    ROOM_BESIDE_BAR = 22, /* for "[] 100%  " and "  9:59:59 left", so that the bar keeps its width */
};

/* Work arrives in bursts, so the pace is that up to the last one, and the time counts down between them. */
static double seconds_left(const progress_meter *meter, double now)
{
    const double gained = meter->fraction - meter->first_fraction;
    const double spent = meter->advanced - meter->started;
    if (gained <= 0 || spent < 0.5)
        return NAN;
    return fmax((1 - meter->fraction) * spent / gained - (now - meter->advanced), 1);
}

static void advance(progress_meter *meter, double fraction, double now)
{
    if (meter->started == 0)
        *meter = (progress_meter){now, fraction, now, fraction};
    if (fraction > meter->fraction) {
        meter->fraction = fmin(fraction, 1);
        meter->advanced = now;
    }
}

void meter_show(progress_meter *meter, double fraction, const char *amount)
{
    if (isnan(fraction)) {
        terminal_status("%s", amount);
        return;
    }
    const double now = steno_clock();
    advance(meter, fraction, now);

    char bar[WIDEST_BAR + 4] = "";
    const int width = STENO_MIN(terminal_status_width() - ROOM_BESIDE_BAR - (int)strlen(amount), WIDEST_BAR);
    if (width >= NARROWEST_BAR) {
        snprintf(bar, sizeof bar, "[%*s] ", width, "");
        memset(bar + 1, '=', (size_t)(meter->fraction * width));
    }
    const int percent = (int)(meter->fraction * 100);
    const double left = seconds_left(meter, now);
    if (isnan(left))
        terminal_status("%s%3d%%  %s", bar, percent, amount);
    else
        terminal_status("%s%3d%%  %s  %s left", bar, percent, amount, quantity_time(left).text);
}
