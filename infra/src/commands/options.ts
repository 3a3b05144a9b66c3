import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '@sublet/schemas/durations';
import { InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { isCheckout } from '../../bin/programs.mjs';
import { repositoryRoot } from '../system/host.ts';

/** An installed package's folder may be read-only, and an upgrade replaces it. */
export function usualDataDir(): string {
  if (isCheckout) return join(repositoryRoot, '.data');
  return resolve(process.env.XDG_DATA_HOME || join(homedir(), '.local/share'), 'sublet');
}

export function dataDirOption(): Option {
  return new Option('--data-dir <dir>', 'the folder that holds everything Sublet keeps')
    .env('SUBLET_DATA_DIR')
    .default(usualDataDir(), isCheckout ? '.data' : usualDataDir())
    .argParser(parsePath);
}

/** npm runs scripts from the repository's root, but a path means what it did where it was typed. */
export function parsePath(path: string): string {
  if (path === '') throw new InvalidArgumentError('It must name a file or a folder.');
  return resolve(process.env.INIT_CWD ?? '.', path);
}

export function parsePort(text: string): number {
  const port = Number(text);
  if (/^\d+$/.test(text) && port >= 1 && port <= 65_535) return port;
  throw new InvalidArgumentError('It must be a port number from 1 to 65535.');
}

export function parseHost(text: string): string {
  if (isIP(text) || z.hostname().safeParse(text).success) return text.toLowerCase();
  throw new InvalidArgumentError(
    'It must be a host name or an IP address, with no scheme or port.',
  );
}

const UNIT_MS: Record<string, number> = {
  ms: 1,
  s: SECOND_MS,
  m: MINUTE_MS,
  h: HOUR_MS,
  d: DAY_MS,
};

/** NaN for text that is no duration. */
function millisecondsIn(text: string): number {
  if (text === '0') return 0;
  const [, amount, unit = ''] = /^(\d+)(ms|s|m|h|d)$/.exec(text) ?? [];
  return Number(amount) * (UNIT_MS[unit] ?? NaN);
}

export function durationBetween(least: string, most: string) {
  return (text: string): number => {
    const durationMs = millisecondsIn(text);
    if (durationMs >= millisecondsIn(least) && durationMs <= millisecondsIn(most)) {
      return durationMs;
    }
    throw new InvalidArgumentError(
      `It must be from ${least} to ${most}: a whole number, then ms, s, m, h or d.`,
    );
  };
}

export function countUpTo(most: number) {
  return (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };
}

export function urlWith(protocol: RegExp, example: string) {
  return (text: string): string => {
    if (z.url({ protocol }).safeParse(text).success) return text;
    throw new InvalidArgumentError(`It must be a URL such as ${example}.`);
  };
}

/** Takes 2048, 2k or 2KiB. */
export function bytesBetween(least: number, most: number) {
  return (text: string): number => {
    const [, amount, kib] = /^(\d+)(k|kib)?$/i.exec(text) ?? [];
    const bytes = Number(amount) * (kib ? 1024 : 1);
    if (bytes >= least && bytes <= most) return bytes;
    throw new InvalidArgumentError(
      `It must be from ${least} to ${most} bytes, written as in 2048 or 2k.`,
    );
  };
}

/** Checks an argument with the schema that the API would use, before any work is done. */
export function parseWith(schema: z.ZodType<string, string>) {
  return (text: string): string => {
    const parsed = schema.safeParse(text);
    if (parsed.success) return parsed.data;
    throw new InvalidArgumentError(`It ${parsed.error.issues[0]?.message ?? 'is not valid'}.`);
  };
}

export function urlOption(needs: string): Option {
  const option = new Option('--url <url>', `of a Sublet elsewhere; needs ${needs}`);
  return option.argParser(urlWith(/^https?$/, 'https://sublet.example.com'));
}

export function mqttUrlOption(): Option {
  const option = new Option('--mqtt-url <url>', 'that devices connect to');
  return option.argParser(urlWith(/^mqtts$/, 'mqtts://sublet.example.com:8883'));
}
