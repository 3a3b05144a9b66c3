import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { SetupError } from './setup-error.ts';

type Environment = Record<string, string | undefined>;

const NAMES_A_FILE = /^(DATABASE_URL|MQTT_URL|SUBLET_(?:\w+_)?(?:URL|PASSWORD|SECRET|TOKEN))_FILE$/;
const MAX_SECRET_BYTES = 16_384;
const PASSWORD_SETTINGS = {
  DATABASE_URL: 'SUBLET_DATABASE_PASSWORD',
  MQTT_URL: 'SUBLET_BROKER_PASSWORD',
};

function readSecret(setting: string, path: string): string {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > MAX_SECRET_BYTES) throw new Error(`it is over ${MAX_SECRET_BYTES} bytes`);
    const secret = readFileSync(path, 'utf8').replace(/[\r\n]+$/, '');
    if (secret === '') throw new Error('it is empty');
    return secret;
  } catch (error) {
    // The path stays out of the message: by mistake, it may be the secret itself.
    const { code, message } = error as NodeJS.ErrnoException;
    throw new SetupError(`${setting}: cannot use the file that it names: ${code ?? message}`);
  }
}

function withPassword(address: string, password: string): string {
  if (!URL.canParse(address)) return address;
  const url = new URL(address);
  url.password ||= encodeURIComponent(password);
  return url.href;
}

/**
 * Replaces each `NAME_FILE` by `NAME`, and puts passwords that were given apart into their URLs.
 * Applying it to its own result changes nothing.
 */
export function withSecrets(given: Environment): Environment {
  const env = { ...given };
  for (const [setting, path] of Object.entries(given)) {
    const name = NAMES_A_FILE.exec(setting)?.[1];
    if (!name || !path) continue;
    if (given[name]) throw new SetupError(`${name}: set either this or ${setting}, not both`);
    // npm runs scripts from the repository's root, wherever the path was typed.
    env[name] = readSecret(setting, resolve(given.INIT_CWD ?? '.', path));
    env[setting] = '';
  }
  for (const [urlSetting, passwordSetting] of Object.entries(PASSWORD_SETTINGS)) {
    const [url, password] = [env[urlSetting], env[passwordSetting]];
    if (url && password) env[urlSetting] = withPassword(url, password);
  }
  return env;
}
