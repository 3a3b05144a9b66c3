import { basename, dirname } from 'node:path';

/** As `inventory.services` names them. */
export const SERVICES = [
  'secrets',
  'sensors',
  'messages',
  'mailboxes',
  'files',
  'partitions',
  'trusted',
  'device_calls',
  'attestation',
  'receipts',
] as const;
export type Service = (typeof SERVICES)[number];

/** What takes a service off the list in image_services.c. Kconfig has an option of each name. */
export function macroWithout(service: Service): string {
  return `SUBLET_WITHOUT_${service.toUpperCase()}`;
}

/** A service's sources are NAME.c and NAME_*.c, in the core's folder of services. */
export function isSourceOf(service: Service, path: string): boolean {
  const name = basename(path, '.c');
  return dirname(path) === 'core/services' && (name === service || name.startsWith(`${service}_`));
}
