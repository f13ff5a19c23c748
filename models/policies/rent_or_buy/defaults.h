/* The defaults that the policy shares with its cost model, as shares of a move's price. */
#pragma once

#define BURST_RENT_PERCENT 6
#define RENT_WITH_ROOM_PERCENT 50
