/* What readers of results may rely on. */
#pragma once

enum { RESULT_SCHEMA = 1 };
