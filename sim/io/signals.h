#pragma once

#include <signal.h>

/* For Ctrl-C, kill and hang-up, except those that are being ignored, as under nohup. */
void signals_catch_endings(struct sigaction action);
