/** Text that breaks careless storage, patterns, headers, files and dictionaries. None is a URL. */
export const TEXTS = [
  ...[
    '\0',
    'a\0b',
    '\ud800',
    'a\udc00b',
    '\udfff\ud800',
    '\uffff',
    '\u2028',
    '\u202eabc',
    '\ufeff',
  ],
  ...['', ' ', 'a\r\nb: c', '\t', '%', '_', '\\', 'a\\', "'", '"', '{a,"b}', '(', '[', '*', '$&'],
  ...['__proto__', 'constructor', 'toString', 'null', 'NaN', 'Infinity', '-1', '0', '1e400'],
  ...['=1+1', '<b>', '..', 'İ', 'ß', 'ﷺ', '🙂', '漢字', 'عربى', `e${'\u0301'.repeat(40)}`],
];

const LONG_TEXTS = ['x'.repeat(65), '🙂'.repeat(300), '9'.repeat(400), 'x'.repeat(5000)];

export const NUMBERS = [
  ...[0, -1, 1, 0.5, 1e-9, 5e-324, 32_768, 65_536, 2 ** 31 - 1, 2 ** 31, -(2 ** 31) - 1, 2 ** 32],
  ...[Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER, 2 ** 63, 1e21, 1e308, -1e308],
];

/** The edges of what the document's patterns allow, and just beyond. */
export const PATTERN_EDGES = [
  ...['0', '00', '0.000000000001', '0.005', '9'.repeat(18), '9'.repeat(20), '9223372036854775808'],
  ...[`${'9'.repeat(20)}.${'9'.repeat(12)}`, '2147483648', '2000-01', '2199-12', '2025-13'],
  ...['-', '_', 'A', 'z'.repeat(64), '__proto__', 'constructor', 'tostring', 'valueOf'],
];

export const INSTANTS = [
  ...['0000-01-01T00:00:00Z', '0001-01-01T00:00:00Z', '1969-12-31T23:59:59Z'],
  ...['1970-01-01T00:00:00Z', '1970-01-02T00:00:00+23:59', '2038-01-19T03:14:08Z'],
  ...['2024-02-29T23:59:59.999999999-12:00', '2199-12-31T23:59:59Z', '2200-01-01T00:00:00Z'],
  ...['9999-12-30T00:00:00Z', '9999-12-31T23:59:59.999Z', '9999-12-31T23:59:59-23:59'],
];

export const DATES = ['0000-01-01', '0001-01-01', '1969-12-31', '2024-02-29', '9999-12-31'];

export const TIME_ZONES = ['UTC', 'Asia/Kathmandu', 'Pacific/Apia', '+05:30', '-23:59', 'Factory'];

const IMPOSSIBLE_TIMES = ['2025-02-30T00:00:00Z', '+275760-09-13T00:00:00Z', 'infinity', 'now'];

const WRONG_TYPES: unknown[] = [
  null,
  true,
  [],
  {},
  [[]],
  [null],
  { length: 1e9 },
  { toString: null },
];

export const ANY_VALUE = [
  TEXTS,
  TEXTS,
  LONG_TEXTS,
  NUMBERS,
  PATTERN_EDGES,
  [...INSTANTS, ...IMPOSSIBLE_TIMES],
  WRONG_TYPES,
] as const;

export const RAW_BODIES = [
  ...['', ' ', 'null', '[]', '0', '"text"', '{', '{"a":1e999}', '{"__proto__":{"a":1}}'],
  ...['{"\\u0000":1}', '{"\\ud800":1}', '\ufeff{}', `${'['.repeat(20_000)}${']'.repeat(20_000)}`],
];

export const HEADERS = [
  ...['text/plain', 'application/x-www-form-urlencoded', 'multipart/form-data', 'json', ';', ''],
  ...['application/json; charset=utf-16', 'application/json; charset=none', 'application/json;='],
]
  .map((type): Record<string, string> => ({ 'content-type': type }))
  .concat(
    ['gzip', 'br', 'deflate', 'none'].map((encoding) => ({ 'content-encoding': encoding })),
    [{ cookie: '%; =; sublet_session=%ff' }, { range: 'bytes=9-1' }, { accept: ';;' }],
    [{ origin: 'null' }, { 'x-forwarded-for': '\xff, ,' }],
  );

/** Put into the address as they are: not UTF-8, half a surrogate pair, and not an escape. */
export const RAW_ESCAPES = ['%ff', '%ed%a0%80', '%', '%00', '%2f'];

/** Every address names the test's own mock, in whatever spelling, or does not parse. */
export function urlsOf(mockPort: number): string[] {
  const mock = `127.0.0.1:${mockPort}`;
  return [
    ...[`http://${mock}/hook`, `https://${mock}/%00?a=%ff#b`, `HTTP://${mock}/🙂`],
    ...[`mqtts://${mock}`, `mqtts://${mock}/`, `http://user:word@${mock}/`, `ftp://${mock}`],
    ...[`http://${mock}/\0`, `http://${mock}/\ud800`, 'http://', 'mqtts://[', `http://${mock}0000`],
  ];
}
