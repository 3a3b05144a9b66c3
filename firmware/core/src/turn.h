/* Gives a task the CPU, and meters it. */
#ifndef SUBLET_TURN_H
#define SUBLET_TURN_H

#include "scheduler.h"
#include "sublet/device.h"

void sublet_run_stint(sublet_device *device, sublet_choice choice);

/* The most that counts of a run between these times: their span, and a slow call's overrun. */
uint64_t sublet_billable_us(const sublet_task *task, uint64_t began_us, uint64_t until_us);

/* Destroys the task's instance. Its next turn starts the program afresh. */
void sublet_task_stop(sublet_device *device, sublet_task *task);

#endif
