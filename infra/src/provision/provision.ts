import { createHash } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '@sublet/api/pki/files';
import type { ApiClient } from '../system/api-client.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { inParallel } from '../system/in-parallel.ts';
import { type Board, refuseBatch } from './batch.ts';
import { BoardFolder, NVS_KEYS_FILE } from './board-folder.ts';
import { hasStatus, planStep, type Step, takeStep } from './enrol.ts';
import { type Generator, startGenerator } from './generator.ts';
import type { Partition } from './partitions.ts';

const BOARDS_AT_ONCE = 8;
const BOARDS_BETWEEN_PROGRESS = 250;
const NAMESPACE = 'sublet';

export interface Provisioning {
  api: ApiClient;
  outDir: string;
  brokerUrl: string;
  identity: Partition;
  /** Where the keys of an encrypted NVS go. Without it, images are plain. */
  nvsKeys: Partition | undefined;
  mayRekey: boolean;
  say: (line: string) => void;
}

interface Planned {
  board: Board;
  folder: BoardFolder;
  step: Step;
}

async function checkFleets(api: ApiClient, boards: Board[]): Promise<void> {
  for (const fleet of new Set(boards.map((board) => board.fleet))) {
    await api.get(`/fleets/${fleet}/capacity`).catch((error: unknown) => {
      throw hasStatus(error, 404) ? refuseBatch([`there is no fleet "${fleet}"`]) : error;
    });
  }
}

async function plan(boards: Board[], { api, outDir, mayRekey }: Provisioning): Promise<Planned[]> {
  await checkFleets(api, boards);
  const planned: Planned[] = [];
  const faults: { row: number; text: string }[] = [];
  await inParallel(boards, BOARDS_AT_ONCE, async (board) => {
    const folder = new BoardFolder(outDir, board.id);
    const step = await planStep(api, board.id, folder, mayRekey);
    if (typeof step === 'string') faults.push({ row: board.row, text: `${board.id} ${step}` });
    else planned.push({ board, folder, step });
  });

  faults.sort((a, b) => a.row - b.row);
  if (faults.length > 0) throw refuseBatch(faults.map(({ row, text }) => `row ${row}: ${text}`));
  return planned;
}

function flashed({ offset }: Partition, id: string, name: string) {
  return { offset: `0x${offset.toString(16)}`, file: `${id}/${name}` };
}

async function provisionBoard(
  { board, folder, step }: Planned,
  generator: Generator,
  { api, brokerUrl, identity, nvsKeys }: Provisioning,
) {
  const { id, name, row, wifi } = board;
  const { serial, mqttUrl, ca, cert, key } = await takeStep(api, board, folder, step);
  const image = await generator.makeImage({
    sizeBytes: identity.sizeBytes,
    namespace: NAMESPACE,
    keyHex: nvsKeys && (await folder.ensureXtsKeys()).toString('hex'),
    strings: {
      device_id: id,
      broker_url: brokerUrl,
      ca_cert: ca,
      cert,
      key,
      wifi_ssid: wifi.ssid,
      wifi_password: wifi.password,
    },
  });
  const imageName = nvsKeys ? 'identity-encrypted.bin' : 'identity.bin';
  await folder.saveImage(imageName, image);

  const flash = [flashed(identity, id, imageName)];
  if (nvsKeys) flash.push(flashed(nvsKeys, id, NVS_KEYS_FILE));
  const imageSha256 = createHash('sha256').update(image).digest('hex');
  return { mqttUrl, entry: { row, id, name, serial, wifiSsid: wifi.ssid, imageSha256, flash } };
}

type Provisioned = Awaited<ReturnType<typeof provisionBoard>>;

async function provisionBoards(planned: Planned[], settings: Provisioning): Promise<Provisioned[]> {
  const generator = await startGenerator(settings.say);
  const done: Provisioned[] = [];
  try {
    await inParallel(planned, BOARDS_AT_ONCE, async (next) => {
      done.push(await provisionBoard(next, generator, settings));
      if (done.length % BOARDS_BETWEEN_PROGRESS === 0) {
        settings.say(`${done.length} of ${planned.length} boards`);
      }
    });
  } catch (cause) {
    const advice = `Stopped after ${done.length} of ${planned.length} boards. Run it again to go on.`;
    throw new StackError(`${errorMessage(cause)}\n${advice}`, { cause });
  } finally {
    generator.stop();
  }
  return done.sort((a, b) => a.entry.row - b.entry.row);
}

/** Looks at every board before it changes anything. The manifest exists only for a whole batch. */
export async function provision(boards: Board[], settings: Provisioning) {
  const { outDir, brokerUrl, nvsKeys } = settings;
  const planned = await plan(boards, settings);

  const manifestFile = join(outDir, 'manifest.json');
  await mkdir(outDir, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw new StackError(`Cannot make the folder ${outDir}: ${errorMessage(error)}`);
  });
  await rm(manifestFile, { force: true });
  const done = await provisionBoards(planned, settings);

  const manifest = {
    brokerUrl,
    encrypted: nvsKeys !== undefined,
    boards: done.map(({ entry }) => entry),
  };
  await writeAtomically(manifestFile, `${JSON.stringify(manifest, null, 2)}\n`);
  const count = (action: Step['action']) =>
    planned.filter(({ step }) => step.action === action).length;
  return {
    manifest,
    manifestFile,
    counts: { enrolled: count('enrol'), rekeyed: count('rekey'), resumed: count('resume') },
    serverMqttUrl: done[0]?.mqttUrl ?? brokerUrl,
  };
}
