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
  ['secret_read', { number: 10, parameters: 4, result: 'i32' }],

  // Sensors
  ['sensor_subscribe', { number: 20, parameters: 3, result: 'i32' }],
  ['sensor_read', { number: 21, parameters: 4, result: 'i32' }],
  ['sensor_unsubscribe', { number: 22, parameters: 1, result: 'i32' }],

  // Messages
  ['publish', { number: 30, parameters: 4, result: 'i32' }],

  // Mailboxes
  ['mail_send', { number: 40, parameters: 4, result: 'i32' }],
  ['mail_hand', { number: 41, parameters: 5, result: 'i32' }],
  ['mail_share', { number: 42, parameters: 4, result: 'i32' }],
  ['mail_receive', { number: 43, parameters: 5, result: 'i32' }],

  // Files
  ['file_open', { number: 50, parameters: 5, result: 'i32' }],
  ['file_read', { number: 51, parameters: 4, result: 'i32' }],
  ['file_write', { number: 52, parameters: 3, result: 'i32' }],
  ['file_close', { number: 53, parameters: 1, result: 'i32' }],
  ['file_grant', { number: 54, parameters: 5, result: 'i32' }],
  ['file_remove', { number: 55, parameters: 2, result: 'i32' }],

  // Partitions
  ['child_start', { number: 60, parameters: 6, result: 'i32' }],
  ['child_run', { number: 61, parameters: 2, result: 'i32' }],
  ['child_stop', { number: 62, parameters: 1, result: 'i32' }],
  ['memory_bytes', { number: 63, parameters: 0, result: 'i32' }],

  // Trusted services
  ['mac', { number: 70, parameters: 6, result: 'i32' }],
  ['sign', { number: 71, parameters: 6, result: 'i32' }],

  // The manufacturer's own
  ['device_call', { number: 80, parameters: 5, result: 'i32' }],
]);
