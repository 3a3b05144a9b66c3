import { describe, expect, test } from 'vitest';
import { parseRecording } from './recording-csv.ts';

const parse = (text) => parseRecording('air_temp', Buffer.from(text));

test('a recording starts at zero, keeps its gaps, and takes its unit from the header', async () => {
  expect(
    await parse('Log\n\nnote,Air temp (°C),time\na,21.5,10\nb,,10.25\nc,-0.0016,12\n'),
  ).toEqual({
    name: 'air_temp',
    unit: 'C',
    lengthMs: 3750,
    rows: [
      { atMs: 0, thousandths: 21_500 },
      { atMs: 250, thousandths: null },
      { atMs: 2000, thousandths: -2 },
    ],
  });
});

describe('the same two readings', () => {
  test.each([
    'value\n1013.25\n-2',
    'value\n1013,25\n-2',
    'time_ms,hPa\n0,"1,013.25"\n1000,-2',
    'Time [ms];value\r\n500;1.013,25\r\n1500;\u22122\r\n;\r\n',
    'sep=|\ntime|value\n13:59:59|1 013,25\n14:00:00|-2',
    'timestamp\tvalue\n1800000000\t1.01325e3\n1800000001\t-2',
    'time\uff08s\uff09,value\n0,1013.25\n1,-2',
    'date,value\n2026/01/31 00:00:00,1013.25\n2026/01/31 00:00:01,-2',
    'timestamp,value\n1800000000000,1013.25\n1800000001000,-2',
    'date,value\n2026-01-31 23:59:59,1013.25\n2026-02-01T01:00:00+01:00,-2',
  ])('%j', async (text) => {
    expect((await parse(text)).rows).toEqual([
      { atMs: 0, thousandths: 1_013_250 },
      { atMs: 1000, thousandths: -2000 },
    ]);
  });
});

test.each([
  ['0,1\n1,2', 'needs a header'],
  ['time,left,right\n0,1,2', 'needs a header'],
  ['when,value\n0,1', 'needs a header'],
  ['time,value\n', 'no readings'],
  ['time,value\n0,warm', 'Row 2 has the value "warm"'],
  ['time,value\n0,2147484', 'is beyond ±2147483.647'],
  ['time,value\n0,21,5', 'Row 2 has more cells than the header'],
  ['time;value\n0;1,234', 'thousands or decimals'],
  ['time;value\n0;1.234', 'thousands or decimals'],
  ['time;value\n0;1,5\n1;2.5', 'Row 3 has the value "2.5"'],
  ['time,value\n1,1\n1,2', 'Row 3 has the time "1", which is not after'],
  ['time,value\n0,1\n9999999,2', 'over 20 days'],
  ['time (h),value\n0,1', 'counts time in "h"'],
  ['date,value\n01/02/2026,1', 'Row 2 has the time'],
  ['date,value\n46000.5,1', 'Row 2 has the time'],
  ['date,value\n2026-02-30 00:00:00,1', 'Row 2 has the time'],
])('%j is refused', async (text, cause) => {
  await expect(parse(text)).rejects.toThrow(cause);
});
