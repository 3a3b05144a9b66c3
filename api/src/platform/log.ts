import { MINUTE_MS } from '@sublet/schemas/durations';
import { type DestinationStream, type Logger, pino } from 'pino';
import type { Config } from './config.ts';
import { isDatabaseUnavailable, sqlStateOf } from './database.ts';

const WARN_LEVEL = 40;
const LINES_PER_WINDOW = 5;
const WINDOW_MS = MINUTE_MS;
const MAX_KINDS = 1000;
const MAX_CAUSES = 3;

const HIDDEN = '[hidden]';
const SERVICE_URL = /\b(postgres(ql)?:\/\/[^\s"\\]*|[a-z]+:\/\/[^\s"\\/@]*@[^\s"\\]*)/g;
const API_TOKEN = /\bsublet_[\w-]{43}/g;

/** Only chosen fields: drivers hang rows, parameters and whole connections on their errors. */
function describeError(error: unknown, depth = 0): object {
  if (!(error instanceof Error)) return { message: String(error) };
  // PostgreSQL quotes the value that it could not read, and JSON.parse the text.
  const quotesInput = sqlStateOf(error)?.startsWith('22') === true || error instanceof SyntaxError;
  const message = quotesInput ? error.message.replace(/".*"/s, HIDDEN) : error.message;
  const frames = error.stack?.split('\n').filter((line) => line.startsWith('    at '));
  return {
    type: error.constructor.name,
    message,
    code: 'code' in error ? error.code : undefined,
    stack: isDatabaseUnavailable(error) ? undefined : frames?.join('\n'),
    cause: error.cause && depth < MAX_CAUSES ? describeError(error.cause, depth + 1) : undefined,
  };
}

/** Lets a few lines of each kind through in a minute, and counts the rest. */
class Throttle {
  private readonly kinds = new Map<string, { sinceMs: number; lines: number }>();

  /** How many lines of this kind were left out before this one, or `undefined` to leave it out. */
  admit(kind: string, nowMs: number): number | undefined {
    const seen = this.kinds.get(kind);
    if (seen && nowMs - seen.sinceMs < WINDOW_MS) {
      seen.lines += 1;
      return seen.lines <= LINES_PER_WINDOW ? 0 : undefined;
    }
    if (this.kinds.size >= MAX_KINDS) this.kinds.clear();
    this.kinds.set(kind, { sinceMs: nowMs, lines: 1 });
    return Math.max((seen?.lines ?? 0) - LINES_PER_WINDOW, 0);
  }
}

interface Fields {
  err?: unknown;
  status?: unknown;
}

/** Lines that differ only in ids and numbers are of one kind, and so is all that an outage causes. */
function kindOf({ err, status }: Fields, message: unknown): string {
  if (status === undefined && isDatabaseUnavailable(err)) return 'database';
  return String(message)
    .replaceAll(/[\w.-]*\d[\w.-]*/g, '#')
    .slice(0, 60);
}

export function createLog(config: Pick<Config, 'logLevel'>, to?: DestinationStream): Logger {
  const throttle = new Throttle();
  return pino(
    {
      level: config.logLevel,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { err: describeError },
      hooks: {
        logMethod(args, write, level) {
          const [first, second] = args as unknown[];
          const hasFields = typeof first === 'object' && first !== null;
          const given: Fields = hasFields ? first : {};
          const fields = given instanceof Error ? { err: given } : given;
          const message = hasFields ? second : first;
          // A 500 sends its reader to the log, so its line is never left out.
          if (level < WARN_LEVEL || fields.status === 500) {
            write.apply(this, args);
            return;
          }
          const leftOut = throttle.admit(kindOf(fields, message), Date.now());
          if (leftOut === 0) write.apply(this, args);
          else if (leftOut) write.call(this, { ...fields, leftOut }, String(message));
        },
        streamWrite: (line) => line.replace(SERVICE_URL, HIDDEN).replace(API_TOKEN, HIDDEN),
      },
    },
    to,
  );
}
