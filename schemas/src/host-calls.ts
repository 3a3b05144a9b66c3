/** The module name under which a program imports them. */
export const HOST_MODULE = 'sublet';

export interface HostCall {
  /** Its place in the firmware's table, `firmware/core/include/sublet/calls.h`. */
  number: number;
  /** Every parameter is an i32. There are at most six. */
  parameters: number;
  result?: 'i32' | 'i64';
}

/** All that a program may import. Names and numbers never change. */
export const HOST_CALLS: ReadonlyMap<string, HostCall> = new Map<string, HostCall>([
  ['yield', { number: 1, parameters: 0 }],
  ['sleep_ms', { number: 2, parameters: 1 }],
  ['time_ms', { number: 3, parameters: 0, result: 'i64' }],
  ['uptime_us', { number: 4, parameters: 0, result: 'i64' }],
  ['random', { number: 5, parameters: 2 }],
  ['log', { number: 6, parameters: 2 }],
  ['keep', { number: 7, parameters: 2, result: 'i32' }],

  // Secrets

  // Sensors

  // Messages

  // Mailboxes

  // Files

  // Partitions

  // Trusted services

  // The manufacturer's own
]);
