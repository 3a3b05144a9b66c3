import type { App } from '../support/app.ts';
import { connectDevice, type Credentials } from '../support/device.ts';
import { withReceipts } from '../support/receipts.ts';

export const START = '2025-01-01T00:00:00Z';

interface Running {
  tier?: string;
  task?: string;
}

/** A day of 2025, such as "01-20", or Unix milliseconds. */
type Moment = string | number;

function timeOf(moment: Moment): number {
  return typeof moment === 'number' ? moment : Date.parse(`2025-${moment}T00:00:00Z`);
}

export type Meter = Awaited<ReturnType<typeof addMeter>>;

/** An honest device's counters, which the test moves through time. Its epochs are e1 and on. */
export async function addMeter(app: App, id: string, ownTask: string) {
  const device = (await app.api.post('/devices', { id })) as {
    id: string;
    credentials: Credentials;
  };
  let epochs = 1;
  let seq = 0;
  let startMs = Date.parse(START);
  let counters: { task: string; tier: string; ticks: number }[] = [];
  let connection: Awaited<ReturnType<typeof connectDevice>> | undefined;

  /** Adds ticks, and gives the report of that moment without sending it. */
  function count(
    moment: Moment,
    ticks: number,
    { tier = 'standard', task = ownTask }: Running = {},
  ) {
    const earlier = counters.find((entry) => entry.task === task && entry.tier === tier);
    const others = counters.filter((entry) => entry !== earlier);
    counters = [...others, { task, tier, ticks: (earlier?.ticks ?? 0) + ticks }];
    const time = timeOf(moment);
    return { epoch: `e${epochs}`, seq: ++seq, elapsedMs: time - startMs, time, tasks: counters };
  }

  async function send(report: ReturnType<typeof count>): Promise<void> {
    connection ??= await connectDevice(app.config.deviceMqttUrl, device);
    await connection.report(report);
  }

  async function disconnect(): Promise<void> {
    await connection?.end();
    connection = undefined;
  }

  return {
    id,
    count,
    send,
    report: (...ran: Parameters<typeof count>) => send(count(...ran)),
    sign: (...ran: Parameters<typeof count>) => send(withReceipts(device, count(...ran))),
    /** Sends an ended epoch's last snapshot, signed. */
    sendFinal: (snapshot: ReturnType<typeof count>) =>
      send(withReceipts(device, { ...snapshot, final: true })),
    reboot(moment: Moment): void {
      epochs += 1;
      seq = 0;
      startMs = timeOf(moment);
      counters = [];
    },
    credentials: () => device.credentials,
    async useCredentials(credentials: Credentials): Promise<void> {
      await disconnect();
      device.credentials = credentials;
    },
  };
}
