import { z } from 'zod';

const whole = z.int().min(0);

/** What a virtual device prints, one line of JSON at a time. */
const consoleLine = z.discriminatedUnion('type', [
  // `kind` is "log" for a task's own output, "pin" for its `set_pin`, or else an event's kind.
  z.object({
    type: z.literal('log'),
    kind: z.string(),
    task: z.string().optional(),
    text: z.string(),
  }),
  z.object({ type: z.literal('link'), up: z.boolean(), text: z.string() }),
  // As it was published. Read it with the report's schema.
  z.object({ type: z.literal('report'), report: z.unknown() }),
  // The same, for a batch of tasks' messages.
  z.object({ type: z.literal('data'), data: z.unknown() }),
  // A task's peaks since it started, if one has risen: before each report, sleep and trap.
  z.object({ type: z.literal('memory'), task: z.string(), stackBytes: whole, memoryBytes: whole }),
  z.object({ type: z.literal('sleep'), durationMs: whole }),
  z.object({ type: z.literal('dropped'), lines: whole }),
]);
export type ConsoleLine = z.infer<typeof consoleLine>;

/** Undefined for a line that a power cut tore. */
export function parseConsoleLine(text: string): ConsoleLine | undefined {
  try {
    return consoleLine.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** For a person to read. */
export function describeLine(line: ConsoleLine): string {
  switch (line.type) {
    case 'log': {
      const source = [line.task, line.kind === 'log' ? undefined : line.kind].filter(Boolean);
      return `${source.join(' ')}: ${line.text}`;
    }
    case 'link':
      return line.up ? `connected to ${line.text}` : `not connected: ${line.text}`;
    case 'report':
      return `report: ${JSON.stringify(line.report)}`;
    case 'data':
      return `data: ${JSON.stringify(line.data)}`;
    case 'memory':
      return `${line.task} has used ${line.stackBytes} bytes of stack, ${line.memoryBytes} of memory`;
    case 'sleep':
      return `asleep for ${line.durationMs} ms`;
    case 'dropped':
      return `${line.lines} lines were dropped`;
  }
}
