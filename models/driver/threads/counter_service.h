/* Servicing the notifications of a GPU's access counters. */
#pragma once

#include "models/driver/migration/pager.h"

/* Takes the oldest notification of the worker's GPU, and asks the policies about its pages. */
void service_notification(const Pager *pager, Worker *worker);
