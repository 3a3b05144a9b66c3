import ipaddr from 'ipaddr.js';

/** The only block of IPv6 that is handed out for the public internet. */
const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');

/** False for anything that is not an address. An IPv4-mapped address counts as what it maps. */
export function isPublicAddress(text: string): boolean {
  // The library would read `::a.b.c.d` as mapped, which no network stack does.
  if (!ipaddr.isValid(text) || /^::\d+\./.test(text)) return false;
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv6' && !address.match(GLOBAL_UNICAST)) return false;
  return address.range() === 'unicast';
}

/** Parsing has turned every spelling of an address, such as `0x7f.1`, into the usual one. */
export function namesPrivateAddress({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  return ipaddr.isValid(host) && !isPublicAddress(host);
}
