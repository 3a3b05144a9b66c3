import { expect, test } from 'vitest';
import { isPublicAddress, namesPrivateAddress } from './addresses.ts';
import { nextAttemptAt } from './retries.ts';

// These are only classified. Nothing here opens a socket.
const NOT_PUBLIC = `
  0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.0.9 169.254.1.1 172.16.0.1 172.31.255.255
  192.0.0.8 192.0.2.1 192.168.1.1 198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
  :: ::1 fe80::1 fe80::1%eth0 fec0::1 fc00::1 fd12::1 ff02::1 2001:db8::1 2001::1 2002:7f00:1::
  ::ffff:127.0.0.1 ::ffff:a00:1 ::7f00:1 ::8.8.8.8 64:ff9b::7f00:1 64:ff9b:1::1 not-an-address`;

test.each(NOT_PUBLIC.trim().split(/\s+/))('%s is not public', (address) => {
  expect(isPublicAddress(address)).toBe(false);
});

test.each(['8.8.8.8', '172.32.0.1', '100.128.0.1', '2606:4700::1', '::ffff:8.8.8.8'])(
  '%s is public',
  (address) => {
    expect(isPublicAddress(address)).toBe(true);
  },
);

const SPELLINGS =
  '2130706433 0x7f.1 0177.0.0.1 127.1 127.0.0.1. 0 %31%32%37.0.0.1 ①②⑦.0.0.1 [::1] [::FFFF:127.0.0.1]';

test.each(SPELLINGS.split(' '))('the host %s is seen to be private', (host) => {
  expect(namesPrivateAddress(new URL(`http://${host}/`))).toBe(true);
});

test('a name is left for the lookup to judge', () => {
  expect(namesPrivateAddress(new URL('https://example.com/'))).toBe(false);
});

test('pauses grow, and the ninth failure is the last', () => {
  const pauses = [1, 2, 3, 8, 9].map((failed) => nextAttemptAt(failed, new Date(0))?.getTime());
  expect(pauses).toEqual([5000, 30_000, 300_000, 86_400_000, undefined]);
});
