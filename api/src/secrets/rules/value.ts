import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
} from 'node:crypto';
import { MAX_SECRET_VALUE_BYTES, type NewSecret } from '@sublet/schemas/http/secrets';

const MAC_KEY_BYTES = { least: 16, most: 64 };
const CURVE = 'prime256v1';

export interface SecretValue {
  /** As a device gets it. */
  bytes: Buffer;
  publicKeyPem: string | null;
}

/** A fault never quotes the value. */
type Reading = SecretValue | { fault: string };

const FORMS = {
  hex: /^([0-9a-f]{2})*$/i,
  base64: /^([\w+/-]{4})*([\w+/-]{2}(==)?|[\w+/-]{3}=?)?$/,
};

const ENCODING_FAULTS = {
  text: 'is not valid Unicode text',
  hex: 'must be pairs of hex digits',
  base64: 'is not valid base64',
};

/** `Buffer.from` drops what it cannot read, which would store another secret than was meant. */
function decode(text: string, encoding: NewSecret['encoding']): Buffer | undefined {
  if (encoding === 'text') return /\p{Cs}/u.test(text) ? undefined : Buffer.from(text);
  const compact = text.replace(/\s/g, '');
  return FORMS[encoding].test(compact) ? Buffer.from(compact, encoding) : undefined;
}

function signingValue(key: KeyObject): SecretValue {
  const { d = '' } = key.export({ format: 'jwk' });
  const publicKeyPem = createPublicKey(key).export({ type: 'spki', format: 'pem' }).toString();
  return { bytes: Buffer.from(d, 'base64url'), publicKeyPem };
}

function readSigningKey(pem: Buffer): Reading {
  try {
    const key = createPrivateKey({ key: pem, passphrase: '' });
    if (key.asymmetricKeyDetails?.namedCurve === CURVE) return signingValue(key);
    return { fault: 'must be an ECDSA key on the P-256 curve' };
  } catch {
    return { fault: 'must be a private key in PEM form, without a passphrase' };
  }
}

export function readValue({ use, value, encoding }: NewSecret): Reading {
  if (value === undefined) {
    if (use !== 'sign') return { fault: 'is required' };
    return signingValue(generateKeyPairSync('ec', { namedCurve: CURVE }).privateKey);
  }

  const bytes = decode(value, encoding);
  if (!bytes) return { fault: ENCODING_FAULTS[encoding] };
  if (use === 'sign') return readSigningKey(bytes);

  const { least, most } =
    use === 'mac' ? MAC_KEY_BYTES : { least: 1, most: MAX_SECRET_VALUE_BYTES };
  if (bytes.length < least || bytes.length > most) {
    const [limit, size] = [most, bytes.length].map((count) => count.toLocaleString('en'));
    return { fault: `must be ${least} to ${limit} bytes, and is ${size}` };
  }
  return { bytes, publicKeyPem: null };
}
