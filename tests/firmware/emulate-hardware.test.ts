import { join } from 'node:path';
import { inspectModule } from '@sublet/api/programs/rules/module';
import { emulate } from '@sublet/infra/emulator/emulate';
import { describeMessage } from '@sublet/infra/emulator/messages';
import { BUILT_IN_OFFER, chooseTier } from '@sublet/infra/emulator/offer';
import { exampleFile, exampleProgram } from '@sublet/infra/firmware/examples';
import { parseRecording } from '@sublet/infra/firmware/recording-csv';
import { repositoryRoot } from '@sublet/infra/system/host';
import { expect, test } from 'vitest';
import { sublet } from '../support/command.ts';

/** Runs an example until it has printed what is awaited, however slow the machine. */
async function linesOf(name, isEnough, changes = {}) {
  const wasm = await exampleProgram(name);
  const program = { wasm, ...inspectModule(wasm) };
  const stopping = new AbortController();
  const lines = [];
  const outcome = await emulate({
    ...{ program, offer: BUILT_IN_OFFER, tier: chooseTier(BUILT_IN_OFFER, 'standard') },
    ...{ stackBytes: 4096, memoryBytes: 2048, devices: 1, grants: program.needs, recordings: [] },
    ...{ durationMs: 60_000, deepSleepMs: 0, roundsPerWake: 1, ...changes },
    signal: stopping.signal,
    report: () => undefined,
    log(text) {
      lines.push(text);
      if (isEnough(lines)) stopping.abort();
    },
  });
  expect(outcome.trap).toBeNull();
  return lines;
}

test.concurrent.each(['c', 'ts'])('blink.%s drives the pin', async (ending) => {
  const lines = await linesOf(`blink.${ending}`, ({ length }) => length === 2);
  expect(lines.slice(0, 2)).toEqual(['(pin high)', '(pin low)']);
});

test.concurrent.each(['c', 'ts'])('thermometer.%s publishes a recording', async (ending) => {
  const recordings = [await parseRecording('temperature', Buffer.from('value\n-0.05'))];
  const lines = await linesOf(`thermometer.${ending}`, () => true, { recordings });
  expect(lines[0]).toBe('[temperature] -0.050');
});

test.concurrent('a sleeper publishes the made-up temperature in each wake', async () => {
  const lines = await linesOf('thermometer.c', ({ length }) => length === 2, { deepSleepMs: 20 });
  const temperature = expect.stringMatching(/^\[temperature\] (19|2[0-3])\.\d{3}$/);
  expect(lines.slice(0, 2)).toEqual([temperature, temperature]);
});

test.concurrent('the command plays a file, gaps included, with the declared grants', async () => {
  const sensor = `temperature=${join(repositoryRoot, 'firmware/examples/cold-room.csv')}`;
  const command = sublet([
    'emulate',
    exampleFile('thermometer.c'),
    '--sensor',
    sensor,
    '--duration',
    '1h',
  ]);
  await command.printed('8.300');
  await command.printed('The thermometer failed');
  const { code, output } = await command.stop('SIGINT');
  expect(code).toBe(0);
  expect(output).toMatch(/\[temperature\] 8\.300\n[^]*Messages +\d/);
});

test.concurrent('a bad recording is refused before a build', async () => {
  const program = exampleFile('thermometer.c');
  const { code, output } = await sublet(['emulate', program, '--sensor', `air=${program}`]).ended;
  expect(code).toBe(1);
  expect(output).toContain('cannot be the sensor air. It needs a header');
});

test('a payload cannot steer the terminal', () => {
  expect(describeMessage('a', Buffer.from('21 °C'))).toBe('[a] 21 °C');
  expect(describeMessage('a', Buffer.from('\x1b[2J'))).toBe('[a] 0x1b5b324a');
  expect(describeMessage('a', Buffer.from([0xff]))).toBe('[a] 0xff');
});
