import { formatTable } from '../system/table.ts';
import type { Outcome } from './emulate.ts';

const whole = (count: number) => count.toLocaleString('en');

/** Groups the digits of a decimal string without making a float of it. */
const grouped = (decimal: string) =>
  decimal.replace(/\d+/, (digits) => BigInt(digits).toLocaleString('en'));

function describePeak({ peakBytes, reservedBytes }: Outcome['stack']): string {
  if (peakBytes === null) return `${whole(reservedBytes)} bytes; preemption hides its peak`;
  return `${whole(peakBytes)} of ${whole(reservedBytes)} bytes at its peak`;
}

function describeRun(outcome: Outcome): string {
  const { spanMs, ticks, turns, preemptions, deepSleeps, droppedLines, memory, stack } = outcome;
  const percent = ((100 * ticks) / Math.max(1, spanMs)).toFixed(2);

  const rows = [
    ['Ticks', `${whole(ticks)} in ${whole(spanMs)} ms (${percent}% of the time)`],
    ['Turns', `${whole(turns)}, of which ${whole(preemptions)} preempted`],
    ['Memory', describePeak(memory)],
    ['Stack', describePeak(stack)],
    ['Code', `${whole(outcome.program.codeBytes)} bytes`],
  ];
  if (deepSleeps > 0) rows.push(['Deep sleeps', whole(deepSleeps)]);
  if (outcome.messages > 0) rows.push(['Messages', whole(outcome.messages)]);
  if (outcome.undelivered > 0) {
    const count = whole(outcome.undelivered);
    rows.push(['Undelivered', `${count} or more messages and lines, past the outbox or the quota`]);
  }
  if (droppedLines > 0) rows.push(['Log', `${whole(droppedLines)} lines came too fast to show`]);
  return formatTable(rows);
}

function describeCost(cost: NonNullable<Outcome['cost']>): string {
  const billed = cost.devices === 1 ? 'As billed' : `${whole(cost.devices)} devices`;
  const rows = [
    ['Line', 'Quantity', 'A device', billed],
    ...cost.lines.map(({ description, quantity, unit, perDevice, amount }) => [
      description,
      unit ? `${grouped(quantity)} ${unit}` : '',
      grouped(perDevice),
      grouped(amount),
    ]),
    ['Total', '', grouped(cost.perDevice), grouped(cost.total)],
  ];
  return [
    `Estimated cost a month in ${cost.currency}, on ${cost.plan}:`,
    formatTable(rows, 'right'),
    cost.assumptions.map((assumption) => `- ${assumption}`).join('\n'),
  ].join('\n\n');
}

export function describeOutcome(outcome: Outcome): string {
  const { trap, cost } = outcome;
  const parts = [describeRun(outcome)];
  if (cost) parts.push(describeCost(cost));
  if (trap) {
    parts.push(
      `The program trapped: ${trap.kind}.\n${trap.advice}\n` +
        'A device stops the task and bans it for a minute, then for longer at each trap.',
    );
  }
  return `\n${parts.join('\n\n')}`;
}
