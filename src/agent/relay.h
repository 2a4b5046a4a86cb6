/* Keeps jtally-relay running for a recording that has the option http or push. The threads that
 * start and end a recording. The options are copied. */
#pragma once

#include "control/options.h"

/* Does nothing without those options, and only complains of trouble. */
void relay_start(const struct options *options);

/* For after the recording's last profile has gone to its clients. Waits a short while for the last
 * push, since in a container the JVM's exit kills the relay too. */
void relay_stop(void);
