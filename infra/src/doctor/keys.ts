import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pkiFiles } from '@sublet/api/pki/files';
import { loadSecrets } from '@sublet/api/pki/secrets';
import { DAY_MS } from '@sublet/schemas/durations';
import { failed, ok, type Verdict, warning } from './finding.ts';
import type { Installation } from './installation.ts';

export const RESTORE_KEYS =
  "Set SUBLET_PKI_DIR to this installation's keys, or put them back from a backup.";

const SECRETS_BESIDE_KEYS = [
  ...['ca.key', 'secrets.key', 'broker.key'],
  ...['database-password', 'broker-password', 'metrics-token'],
];
const SECRETS_IN_DATA_DIR = ['stack.json', 'access.json'];
const OTHERS_READ_OR_ANY_WRITE = 0o026;

const readAuthority = (dir: string) => new X509Certificate(readFileSync(pkiFiles(dir).caCert));

export async function checkKeys(dir: string): Promise<Verdict> {
  const { caCert, caKey, secretsKey } = pkiFiles(dir);
  const missing = [caCert, caKey, secretsKey].find((path) => !existsSync(path));
  if (missing) return failed(`Cannot find ${missing}`, RESTORE_KEYS);

  if (!readAuthority(dir).checkPrivateKey(createPrivateKey(readFileSync(caKey)))) {
    return failed(`${caKey} is not the key of ca.crt`, RESTORE_KEYS);
  }
  await loadSecrets(dir);
  return ok(`The authority and secrets.key are in ${dir}`);
}

/** A group may read: that is how a container's user is given a mounted secret. */
export function checkPermissions({ config, dataDir }: Installation): Verdict {
  const paths = [
    ...SECRETS_BESIDE_KEYS.map((name) => join(config.pkiDir, name)),
    ...(dataDir ? SECRETS_IN_DATA_DIR.map((name) => join(dataDir, name)) : []),
  ];
  const open = paths.filter(
    (path) => (statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & OTHERS_READ_OR_ANY_WRITE,
  );
  if (open.length === 0) return ok('No key or password is open to other users');
  return warning(`Open to other users: ${open.join(', ')}`, 'Run chmod 600 on each.');
}

export function judgeExpiry(
  certificate: Pick<X509Certificate, 'validFrom' | 'validTo'>,
  { warnDays, advice, now = new Date() }: { warnDays: number; advice: string; now?: Date },
): Verdict {
  const [from, to] = [new Date(certificate.validFrom), new Date(certificate.validTo)];
  const day = (date: Date) => date.toISOString().slice(0, 10);
  if (from > now) return failed(`Not valid until ${day(from)}`, "Set this machine's clock.");
  if (to < now) return failed(`Expired on ${day(to)}`, advice);
  const endsSoon = to.getTime() - now.getTime() < warnDays * DAY_MS;
  return endsSoon ? warning(`Expires on ${day(to)}`, advice) : ok(`Valid until ${day(to)}`);
}

export function checkAuthority(dir: string): Verdict {
  return judgeExpiry(readAuthority(dir), {
    warnDays: 730,
    advice: 'Plan to provision every device again, under a new authority.',
  });
}
