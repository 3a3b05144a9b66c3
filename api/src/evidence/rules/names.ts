/** How failures name things. Only an epoch can have a space, so a name also identifies its item. */
import { type Receipt, UNKNOWN_EPOCH, type UsageRow } from '@sublet/schemas/evidence';

export function lineName(id: string): string {
  return `line ${id}`;
}

export function usageName({ device, epoch, task, tier }: UsageRow): string {
  const when = epoch === UNKNOWN_EPOCH ? 'before epochs' : `epoch ${epoch}`;
  return `usage of task ${task} in tier ${tier} on device ${device}, ${when}`;
}

export function receiptName({ device, epoch, task, seq }: Receipt): string {
  return `receipt ${seq} for task ${task} on device ${device}, epoch ${epoch}`;
}

export function certificateName({ serial, device }: { serial: string; device: string }): string {
  return `certificate ${serial} of device ${device}`;
}
