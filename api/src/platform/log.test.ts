import { afterEach, expect, test, vi } from 'vitest';
import { createLog } from './log.ts';

afterEach(() => vi.useRealTimers());

function capture() {
  const lines: string[] = [];
  return { lines, log: createLog({ logLevel: 'info' }, { write: (line) => lines.push(line) }) };
}

test('URLs with credentials, tokens and what hangs on an error stay out', () => {
  const { lines, log } = capture();
  const err = Object.assign(new Error('no route to postgres://db.example/hunter2'), {
    client: { password: 'hunter2' },
    cause: new SyntaxError('Unexpected token, "hunter2" is not valid JSON'),
  });
  log.error({ err }, 'Cannot use smtps://user:hunter2@mail.example');
  log.info(`Got sublet_hunter2${'x'.repeat(36)}`);

  expect(lines.join()).not.toContain('hunter2');
  expect(JSON.parse(lines[0])).toMatchObject({ err: { message: 'no route to [hidden]' } });
});

test('a repeated failure is logged a few times a minute, with a count of the rest', () => {
  vi.useFakeTimers();
  const { lines, log } = capture();
  const err = new Error('Connection terminated unexpectedly');
  for (let n = 0; n < 100; n++) log.error({ err }, n % 2 ? 'One loop failed' : 'Another did');
  for (let n = 0; n < 100; n++) log.warn(`Job ${n} failed`);
  expect(lines).toHaveLength(10);

  log.error('Something else');
  for (let n = 0; n < 20; n++) log.error({ status: 500 }, 'Request');
  expect(lines).toHaveLength(31);

  vi.advanceTimersByTime(60_000);
  log.error({ err }, 'One loop failed');
  expect(JSON.parse(lines[31])).toMatchObject({ leftOut: 95, msg: 'One loop failed' });
});
