import { AsnConvert } from '@peculiar/asn1-schema';
import type { Issuer } from './issuer.ts';
import { backdate, toPem } from './keys.ts';
import { checkSerial, element, ENCODED_ALGORITHM, SEQUENCE, signBody } from './signing.ts';

export interface Revocation {
  /** Hex, as returned when the certificate was issued. */
  serial: string;
  revokedAt: Date;
}

const INTEGER = 0x02;
const UTC_TIME = 0x17;
const GENERALIZED_TIME = 0x18;
const FIRST_YEAR_WITH_FOUR_DIGITS = 2050;
const VERSION_2 = element(INTEGER, Buffer.of(1));
const SERIAL_BYTES = 16;
const MAX_ENTRY_BYTES = 37;

function encodeTime(time: Date): Buffer {
  const text = time.toISOString().replace(/[-:T]|\.\d+/g, '');
  return time.getUTCFullYear() < FIRST_YEAR_WITH_FOUR_DIGITS
    ? element(UTC_TIME, Buffer.from(text.slice(2)))
    : element(GENERALIZED_TIME, Buffer.from(text));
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

/** RFC 5280, 5.1. Encoded here, because the ASN.1 library takes over a second for 10,000 entries. */
export function buildRevocationList(
  issuer: Issuer,
  entries: readonly Revocation[],
  now: Date,
): string {
  const body = element(
    SEQUENCE,
    VERSION_2,
    ENCODED_ALGORITHM,
    Buffer.from(AsnConvert.serialize(issuer.name)),
    encodeTime(backdate(now)),
    // The broker refuses every device once the list expires, so it lasts as long as the authority.
    encodeTime(issuer.notAfter),
    ...(entries.length > 0 ? [element(SEQUENCE, encodeEntries(entries))] : []),
  );
  return toPem(signBody(issuer, body), 'X509 CRL');
}
