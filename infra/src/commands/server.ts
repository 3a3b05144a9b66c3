import type { Command } from 'commander';
import { type Access, type ApiClient, createApiClient, readAccess } from '../system/api-client.ts';
import { StackError } from '../system/errors.ts';
import { dataDirOption, urlOption } from './options.ts';

export interface ServerOptions {
  dataDir: string;
  url?: string;
}

/** For a command that calls the API: of the Sublet on this machine, or of one elsewhere. */
export function withServerOptions(command: Command): Command {
  return command.addOption(dataDirOption()).addOption(urlOption('a token in SUBLET_TOKEN'));
}

export async function findServer({ dataDir, url }: ServerOptions): Promise<ApiClient> {
  if (url === undefined) return createApiClient(await readAccess(dataDir));
  return serverAt(url);
}

export function serverAt(url: string): ApiClient {
  const token = process.env.SUBLET_TOKEN?.trim();
  if (!token) throw new StackError('--url needs a token in SUBLET_TOKEN.');
  return createApiClient({ url, token });
}

/** For a command that also needs the address that devices connect to. */
export async function findAccess({
  dataDir,
  url,
  mqttUrl,
}: ServerOptions & { mqttUrl?: string }): Promise<Access> {
  if (url === undefined) {
    const local = await readAccess(dataDir);
    return { ...local, mqttUrl: mqttUrl ?? local.mqttUrl };
  }
  const token = process.env.SUBLET_TOKEN?.trim();
  if (mqttUrl && token) return { url, mqttUrl, token };
  throw new StackError("--url needs --mqtt-url, and a manufacturer's token in SUBLET_TOKEN.");
}
