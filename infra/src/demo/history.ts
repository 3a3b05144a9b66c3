import { DAY_MS, SECOND_MS } from '@sublet/schemas/durations';
import type { Report } from '@sublet/schemas/mqtt/report';
import { SimulatedDevice } from '../simulator/device.ts';
import { withReceipts } from '../simulator/signing/receipts.ts';
import { hoursBetween } from '../simulator/time.ts';
import { inParallel } from '../system/in-parallel.ts';
import { type Assignments, withWorkload } from './assignments.ts';
import { PILOT, STAGED } from './devices.ts';
import type { Member } from './live.ts';
import { type Gap, historyStartMs, type Memory, pilotStartMs } from './memory.ts';

/** History goes newest first, but an epoch only runs forwards: so each piece is its own epoch. */
const PIECE_MS = 3 * DAY_MS;
const DEVICES_AT_ONCE = 8;
const ACK_PATIENCE_MS = 20 * SECOND_MS;
/** All of the altered device's would be held, and bury the other entries that wait for review. */
const WITHOUT_HISTORY = [STAGED.neverSeen, STAGED.altered];

/** Notes the time since the devices last ran as still to send. Gives when they may go live. */
export async function claimGap(memory: Memory, assignments: Assignments, nowMs: number) {
  const progress = memory.progress.value;
  const isFirstRun = progress.claimedUntilMs === undefined;
  const fromMs = progress.claimedUntilMs ?? historyStartMs(memory);
  if (fromMs >= nowMs) return fromMs;

  for (const [id, tasks] of assignments) {
    if (WITHOUT_HISTORY.includes(id) || (STAGED.offline.includes(id) && !isFirstRun)) continue;
    const startMs = isFirstRun && PILOT.devices.includes(id) ? pilotStartMs(memory) : fromMs;
    (progress.gaps[id] ??= []).push({ fromMs: startMs, toMs: nowMs, tasks });
  }
  progress.claimedUntilMs = nowMs;
  await memory.progress.save();
  return nowMs;
}

/**
 * The same piece always gives the same reports, so sending one again counts nothing twice.
 * An epoch is short, and one receipt at its end proves all of it.
 */
function reportsOf({ device: { id, profile }, connection }: Member, gap: Gap): Report[] {
  const { fromMs, toMs, tasks } = gap;
  const device = new SimulatedDevice(profile, `${id}:history:${fromMs}`, fromMs);
  device.setTasks(tasks.map(withWorkload));
  const steps = [...hoursBetween(fromMs, toMs), toMs].map((timeMs) => device.runUntil(timeMs));
  steps.push({ reports: [device.finalReport()] });

  // A power cut leaves only the last snapshot in flash to sign. What ran after it stays unproven.
  const toSign = new Set(
    steps.map(({ restart, reports }, index) =>
      restart === 'power_loss'
        ? steps[index - 1]?.reports.at(-1)
        : reports.find(({ final }) => final),
    ),
  );

  return steps
    .flatMap(({ reports }) => reports)
    .map((report) => {
      // All go as final, which keeps the past out of the device's live state.
      const past = { ...report, final: true, ack: report.final ?? report.events !== undefined };
      return toSign.has(report) ? withReceipts(past, connection.identity) : past;
    });
}

/** False if it could not be delivered, as when the device's certificate has been revoked. */
async function sendNewestPiece(member: Member, gaps: Gap[]): Promise<boolean> {
  const { device, connection } = member;
  const gap = gaps.at(-1);
  if (!gap) return false;

  // Sending the past must not make a sleeping or offline device look online.
  const sendsBirth = device.profile.awakeShare === 1 && !STAGED.offline.includes(device.id);
  if ((await connection.connect({ sendsBirth })) !== undefined) return false;

  const fromMs = Math.max(gap.fromMs, gap.toMs - PIECE_MS);
  await connection.send(reportsOf(member, { ...gap, fromMs }));
  if (!(await connection.settle(AbortSignal.timeout(ACK_PATIENCE_MS)))) return false;

  gap.toMs = fromMs;
  if (gap.toMs === gap.fromMs) gaps.pop();
  return true;
}

/** Goes back in time across all devices together, for as long as any of them gets anywhere. */
export async function sendHistory(members: Member[], { progress }: Memory) {
  let delivered: number;
  do {
    delivered = 0;
    await inParallel(members, DEVICES_AT_ONCE, async (member) => {
      const gaps = progress.value.gaps[member.device.id] ?? [];
      if (await sendNewestPiece(member, gaps)) delivered++;
    });
    if (delivered > 0) await progress.save();
  } while (delivered > 0);
}
