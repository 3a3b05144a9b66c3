import type { Schemas } from '../../api/client.ts';

export type Release = Schemas['Release'];

/** Whether a device that takes it can be sent another release. */
export function trustsKeyInUse({ trustedKeys }: Release): boolean {
  return trustedKeys.some(({ isRetired }) => !isRetired);
}
