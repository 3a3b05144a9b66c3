import { parse } from 'node:path';
import { readImageOrRelease, readRelease } from '@sublet/api/releases/rules/release-file';
import { releaseKey, type ReleaseUploadQuery } from '@sublet/schemas/http/releases';
import { id } from '@sublet/schemas/ids';
import { type Command, Option } from 'commander';
import { describeImage, describeKey, describeUpload, showProgress } from '../release/describe.ts';
import { aboutFile, readImageFile } from '../release/files.ts';
import {
  defaultKeyFile,
  generateKeyFiles,
  loadPrivateKey,
  loadPublicKey,
} from '../release/key-files.ts';
import { listKeys, registeredPoints, trustKey, uploadRelease } from '../release/remote.ts';
import { signFile } from '../release/sign.ts';
import { SUBLET } from '../system/host.ts';
import { quoted } from '../system/shell-words.ts';
import { parsePath, parseWith } from './options.ts';
import { findServer, type ServerOptions, withServerOptions } from './server.ts';

const DEFAULT_KEY = '~/.config/sublet/release.key';

interface Printing {
  json?: boolean;
}

function registerKeyCommands(release: Command): void {
  release
    .command('keygen')
    .description('make a signing key, encrypted if SUBLET_KEY_PASSPHRASE is set')
    .argument('[file]', `for the private key (default: ${DEFAULT_KEY})`, parsePath)
    .action(keygen);

  withServerOptions(release.command('trust'))
    .description('register a public key, so that the releases it signs are taken')
    .argument('<file>', 'the .pub file', parsePath)
    .option('--name <text>', "for lists (default: the file's name)")
    .action(async (file: string, options: ServerOptions & { name?: string }) => {
      const point = await loadPublicKey(file);
      const name = options.name ?? parse(file).name;
      console.log(describeKey(await trustKey(await findServer(options), name, point)));
    });

  withServerOptions(release.command('keys'))
    .description('list the registered keys')
    .action(async (options: ServerOptions) => {
      const keys = await listKeys(await findServer(options));
      console.log(keys.map(describeKey).join('\n') || 'No key is registered.');
    });

  withServerOptions(release.command('retire'))
    .description('retire a key for good, so that nothing more signed with it is taken')
    .argument('<id>', 'as sublet release keys lists it', parseWith(id))
    .action(async (keyId: string, options: ServerOptions) => {
      const api = await findServer(options);
      console.log(describeKey(releaseKey.parse(await api.post(`/release-keys/${keyId}/retire`))));
    });
}

export function registerRelease(program: Command): void {
  const release = program.command('release').description('sign and upload images for updates');
  registerKeyCommands(release);

  withServerOptions(release.command('sign'))
    .description('sign an image, on this machine')
    .argument('<image>', "the application's .bin", parsePath)
    .addOption(
      new Option('--key <file>', 'the private key')
        .default(defaultKeyFile(), DEFAULT_KEY)
        .argParser(parsePath),
    )
    .option('--out <file>', 'ending in .release (default: beside the image)', parsePath)
    .option('--json', 'print the result as one line of JSON')
    .action(sign);

  withServerOptions(release.command('upload'))
    .description('upload a signed image as a release')
    .argument('<file>', 'the .release file', parsePath)
    .option('--fleet <id>', "refuse it unless it is for this fleet's chip", parseWith(id))
    .option('--notes <text>', 'one line on what changed')
    .option('--version <text>', "ignored, with a warning if it is not the image's own")
    .option('--json', 'print the release as one line of JSON')
    .action(upload);

  release
    .command('inspect')
    .description('check an image or a release file, and say what it is')
    .argument('<file>', 'a .bin or .release file', parsePath)
    .option('--json', 'print it as one line of JSON')
    .action(inspect);
}

function warn(warnings: string[]): void {
  for (const warning of warnings) console.error(`Warning: ${warning}`);
}

async function keygen(file: string | undefined): Promise<void> {
  const key = await generateKeyFiles(file ?? defaultKeyFile());
  console.log(`Made the key ${key.id}
  private  ${key.privateFile} (${key.isEncrypted ? 'encrypted' : 'not encrypted'})
  public   ${key.publicFile}

Back up the private key: devices that trust only it cannot be updated without it.
Next, register the public one:
  ${SUBLET} release trust ${quoted(key.publicFile)}`);
}

async function sign(
  imageFile: string,
  options: ServerOptions & Printing & { key: string; out?: string },
): Promise<void> {
  const privateKey = await loadPrivateKey(options.key);
  // The machine that holds the key may well have no way to the server.
  const registered = await findServer(options)
    .then(registeredPoints)
    .catch(() => undefined);

  const signed = await signFile({ imageFile, privateKey, outFile: options.out, registered });
  const { file, facts, keyId } = signed;
  const summary = `Signed version ${facts.version} for ${facts.chip} with the key ${keyId}\n${file}`;
  console.log(options.json ? JSON.stringify(signed) : summary);
  warn(signed.warnings);
}

async function upload(
  file: string,
  options: ServerOptions & Printing & ReleaseUploadQuery,
): Promise<void> {
  const bytes = await readImageFile(file);
  aboutFile(file, () => readRelease(bytes));
  const api = await findServer(options);
  // Finds a wrong address or token before the whole file is sent.
  await listKeys(api);

  const { fleet, notes, version } = options;
  const query = { fleet, notes, version };
  const release = await uploadRelease(api, bytes, query, showProgress(bytes.length));
  console.log(options.json ? JSON.stringify(release) : describeUpload(release));
  warn(release.warnings);
}

async function inspect(file: string, options: Printing): Promise<void> {
  const bytes = await readImageFile(file);
  const { facts, seal } = aboutFile(file, () => readImageOrRelease(bytes));
  const keyId = seal?.keyId ?? null;
  console.log(options.json ? JSON.stringify({ ...facts, keyId }) : describeImage(facts, keyId));
}
