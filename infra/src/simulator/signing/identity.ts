import { createPrivateKey, type KeyObject } from 'node:crypto';
import { signStatement } from '@sublet/api/pki/rules/statements';
import type { Credentials } from '@sublet/schemas/http/certificates';

/** A device's name, and the use of its TLS key. */
export interface Identity {
  id: string;
  sign: (statement: string) => string;
}

export function identityOf(id: string, { key: pem = '' }: Pick<Credentials, 'key'>): Identity {
  // Parsing a key costs more than signing with it, and a short run may sign nothing.
  let key: KeyObject | undefined;
  return { id, sign: (statement) => signStatement(statement, (key ??= createPrivateKey(pem))) };
}
