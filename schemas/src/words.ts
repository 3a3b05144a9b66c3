/** How many devices a message about many names. */
export const NAMED_DEVICES = 5;

export function devicesInWords(count: number): string {
  return count === 1 ? '1 device' : `${count.toLocaleString('en')} devices`;
}
