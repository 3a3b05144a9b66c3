import { expect, test } from 'vitest';
import { glanceAtEpoch } from '../ingest/decode.ts';
import { needlessAmong } from './surplus.ts';

function message(channel, content, deviceId = 'a') {
  const payload = JSON.stringify(content);
  const likelyEpoch = glanceAtEpoch(payload);
  return { deviceId, channel, payload, sizeBytes: payload.length, receivedAtMs: 0, likelyEpoch };
}

const report = (epoch, seq, deviceId = 'a') =>
  message('report', { epoch, seq, elapsedMs: seq, tasks: [] }, deviceId);
const status = (state, connection) => message('status', { state, connection });

function kept(messages) {
  const needless = needlessAmong(messages);
  return messages.flatMap((one, position) => (needless.has(one) ? [] : [position]));
}

test('the highest seq of each device and epoch is kept, in whatever order they came', () => {
  const messages = [report('x', 1), report('x', 3), report('y', 1), report('x', 2)];
  expect(kept([...messages, report('x', 1, 'b')])).toEqual([1, 2, 4]);
});

test('a malformed report does not displace a valid one', () => {
  const malformed = () => message('report', { epoch: 'x', seq: 9 });
  expect(kept([report('x', 1), malformed(), malformed()])).toEqual([0, 2]);
});

test('the last data message is kept, and neither displaces nor passes for a report', () => {
  const data = () => message('data', { epoch: 'x', seq: 9, elapsedMs: 9, tasks: [] });
  expect(kept([report('x', 1), data(), data()])).toEqual([0, 2]);
});

test('the last birth and the last will are kept', () => {
  const messages = ['1', '2'].flatMap((id) => [status('online', id), status('offline', id)]);
  expect(kept(messages)).toEqual([2, 3]);
});
