import { giveNotice } from '../../billing/notices.ts';
import { movedToRoundRobinJob } from '../../fleet/devices/round-robin.ts';
import type { Database } from '../../platform/database.ts';
import { type Task, taskFor } from '../../platform/jobs/queue.ts';

export function movedToRoundRobinTask(db: Database): Task {
  return taskFor(movedToRoundRobinJob, ({ tenant, devices }) => {
    const change =
      `${devices} of the devices that run your tasks moved to round robin, which bills a task ` +
      'for its whole slice even when it finishes early.';
    const notice = { tenant, change, estimate: [], by: 'a move between fleets' };
    return db.transaction().execute((trx) => giveNotice(trx, notice, new Date()));
  });
}
