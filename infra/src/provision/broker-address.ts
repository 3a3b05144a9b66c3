import { BlockList, isIP } from 'node:net';
import { brokerUrl } from '@sublet/schemas/http/connection';
import { StackError } from '../system/errors.ts';

const DEFAULT_MQTTS_PORT = '8883';

const ownAddresses = new BlockList();
ownAddresses.addSubnet('127.0.0.0', 8);
ownAddresses.addAddress('0.0.0.0');
ownAddresses.addSubnet('::', 127, 'ipv6');

/** On a board, such an address is the board itself. */
function isLoopback(hostname: string): boolean {
  // Read as a web address, 127.1 and 0x7f000001 come out in the usual form.
  const host = (URL.parse(`http://${hostname}`)?.hostname ?? hostname).replace(/^\[|\]$/g, '');
  if (isIP(host)) return ownAddresses.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4');
  return /(^|\.)localhost(\.localdomain)?$/.test(host);
}

/** The address as it is written into images, with its port. */
export function brokerAddressForBoards(mqttUrl: string): string {
  const parsed = brokerUrl.safeParse(mqttUrl);
  if (!parsed.success) {
    throw new StackError(`The broker's address ${parsed.error.issues[0]?.message}.`);
  }
  const { hostname, port } = new URL(parsed.data);
  if (isLoopback(hostname)) {
    throw new StackError(
      `A board cannot reach the broker at ${parsed.data}: to a board, that address is itself.\n` +
        'Start Sublet with a name or address that boards can reach, and run this again:\n' +
        '  npm start -- --public-host 192.168.1.20',
    );
  }
  return `mqtts://${hostname}:${port || DEFAULT_MQTTS_PORT}`;
}
