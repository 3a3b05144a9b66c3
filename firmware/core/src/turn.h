/* Gives a task the CPU, and meters it. */
#ifndef SUBLET_TURN_H
#define SUBLET_TURN_H

#include "scheduler.h"
#include "sublet/device.h"

void sublet_run_stint(sublet_device *device, sublet_choice choice);

/* Destroys the task's instance. Its next turn starts the program afresh. */
void sublet_task_stop(sublet_device *device, sublet_task *task);

#endif
