import type { Desired, DesiredConnection } from '@sublet/schemas/mqtt/desired';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';

/** Gives a sealed password as it is to be shown or sent, or `undefined` if it cannot be read. */
export type ShowPassword = (sealed: Buffer) => string | undefined;

export const hidePassword: ShowPassword = () => '(hidden)';

function readOnOffer(db: Database, ids: string[]) {
  return db
    .selectFrom('connection_changes as change')
    .leftJoin('device_certificates', (join) =>
      join.onRef('serial', '=', 'value').on('setting', '=', 'certificate'),
    )
    .select(['change.device_id', 'setting', 'value', 'revision'])
    .select(['sealed_password', 'certificate_pem'])
    .where(isAnyOf('change.device_id', ids))
    .where('state', '=', 'pending')
    .where('revision', 'is not', null)
    .$narrowType<{ revision: number }>()
    .execute();
}

type Offered = Awaited<ReturnType<typeof readOnOffer>>[number];

function fieldOf(change: Offered, show: ShowPassword): Partial<DesiredConnection> | undefined {
  if (change.setting === 'broker') return { brokerUrl: change.value };
  if (change.certificate_pem !== null) return { certificate: change.certificate_pem };
  const password = change.sealed_password ? show(change.sealed_password) : undefined;
  return password === undefined ? undefined : { wifi: { ssid: change.value, password } };
}

/** Adds `restartIn` and `connection` to the states, which are by device id. */
export async function addConnections(
  db: Database,
  states: Map<string, Desired>,
  showPassword: ShowPassword,
): Promise<void> {
  const ids = [...states.keys()];
  const restarts = db.selectFrom('device_restarts').selectAll().where(isAnyOf('device_id', ids));
  for (const { device_id, version } of await restarts.execute()) {
    const state = states.get(device_id);
    if (state) state.restartIn = version;
  }

  const incomplete: Desired[] = [];
  for (const change of await readOnOffer(db, ids)) {
    const state = states.get(change.device_id);
    if (!state) continue;
    const field = fieldOf(change, showPassword);
    if (!field) incomplete.push(state);
    state.connection = { ...state.connection, ...field, revision: change.revision };
  }
  // The device would confirm the revision without having had all of it.
  for (const state of incomplete) delete state.connection;
}
