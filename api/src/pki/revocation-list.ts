import { element, encodeTime, INTEGER, SEQUENCE } from './der.ts';
import type { Issuer } from './issuer.ts';
import { backdate, toPem } from './keys.ts';
import { ENCODED_ALGORITHM, signBody } from './signing.ts';

export interface Revocation {
  /** Hex, as returned when the certificate was issued. */
  serial: string;
  revokedAt: Date;
}

const VERSION_2 = element(INTEGER, Buffer.of(1));
const SERIAL_BYTES = 16;
const MAX_ENTRY_BYTES = 37;

function checkSerial(serial: string): void {
  if (!/^[4-7][0-9a-f]{31}$/i.test(serial)) {
    throw new RangeError(`"${serial}" is not a serial number that this authority issues.`);
  }
}

function encodeEntries(entries: readonly Revocation[]): Buffer {
  const encoded = Buffer.alloc(entries.length * MAX_ENTRY_BYTES);
  // Certificates are revoked in batches, which share a time.
  const times = new Map<number, Buffer>();
  let end = 0;
  for (const { serial, revokedAt } of entries) {
    checkSerial(serial);
    const time = times.get(revokedAt.getTime()) ?? encodeTime(revokedAt);
    times.set(revokedAt.getTime(), time);

    const header = [SEQUENCE, 2 + SERIAL_BYTES + time.length, INTEGER, SERIAL_BYTES];
    encoded.set(header, end);
    end += header.length;
    end += encoded.write(serial, end, 'hex');
    end += time.copy(encoded, end);
  }
  return encoded.subarray(0, end);
}

/** RFC 5280, 5.1. */
export function buildRevocationList(
  issuer: Issuer,
  entries: readonly Revocation[],
  now: Date,
): string {
  const body = element(
    SEQUENCE,
    VERSION_2,
    ENCODED_ALGORITHM,
    issuer.encodedName,
    encodeTime(backdate(now)),
    // The broker refuses every device once the list expires, so it lasts as long as the authority.
    encodeTime(issuer.notAfter),
    ...(entries.length > 0 ? [element(SEQUENCE, encodeEntries(entries))] : []),
  );
  return toPem(signBody(issuer, body), 'X509 CRL');
}
