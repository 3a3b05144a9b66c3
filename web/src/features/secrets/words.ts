import type { Schemas } from '../../api/client.ts';

export type Secret = Schemas['Secret'];

export const USES: Record<Secret['use'], { label: string; about: string }> = {
  read: { label: 'Value', about: 'The program reads it. Up to 1,024 bytes.' },
  mac: { label: 'MAC key', about: 'For HMAC-SHA-256. The program cannot read it. 16 to 64 bytes.' },
  sign: { label: 'Signing key', about: 'For ECDSA on P-256. The program cannot read it.' },
};
