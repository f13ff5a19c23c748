/* The defaults that the policy shares with its cost model, as shares of a move's price. */
#pragma once

#define ACCORD_BURST_RENT_PERCENT 6
#define ACCORD_RENT_WITH_ROOM_PERCENT 50
