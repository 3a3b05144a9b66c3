// A virtual device's two slots, and ESP-IDF's rules for choosing between them.
//
// The boot record is one line: a slot and its state. The firmware writes `new` when it has filled
// the spare slot, and `confirmed` to end its own trial. The bootloader makes `new` into `trial`.
// If it then finds `trial`, the image was reset unconfirmed, and the other slot is booted again.
import { createHash } from 'node:crypto';
import { mkdir, readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { writeAtomically } from '@sublet/api/pki/files';
import { ImageError, readImage, readPayload } from '@sublet/api/releases/rules/image';
import { readImageOrRelease } from '@sublet/api/releases/rules/release-file';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';

/** As in firmware/ports/linux/slots.h. */
const SLOT_BYTES = 16 * 1024 * 1024;
const ELF_MAGIC = '\x7fELF';
const HOW_TO_BUILD = 'Make one with: sublet firmware build --target linux';

type Slot = 0 | 1;

interface BootRecord {
  slot: Slot;
  state: 'new' | 'trial' | 'confirmed';
}

export interface Boot {
  executable: string;
  slot: Slot;
  isOnTrial: boolean;
  /** Why the image in the other slot was given up just now. */
  fallback?: string;
}

const other = (slot: Slot): Slot => (slot === 0 ? 1 : 0);

function executableIn(image: Buffer): Buffer {
  const { chip } = readImage(image);
  if (chip !== 'linux') throw new ImageError('wrong_chip', `The image is for the ${chip}.`);
  const payload = readPayload(image);
  if (payload.toString('latin1', 0, ELF_MAGIC.length) === ELF_MAGIC) return payload;
  throw new ImageError('not_an_image', 'The image holds no executable.');
}

/** Reads an image or a release that a virtual device can boot, and gives the image. */
export async function readVirtualImage(file: string): Promise<Buffer> {
  try {
    const facts = await stat(file);
    if (!facts.isFile()) throw new Error('It is not a file.');
    if (facts.size > SLOT_BYTES) throw new Error('It is larger than a slot, which holds 16 MiB.');
    const { image } = readImageOrRelease(await readFile(file));
    executableIn(image);
    return image;
  } catch (error) {
    throw new StackError(
      `${file} is not a virtual device's image. ${errorMessage(error)}\n${HOW_TO_BUILD}`,
    );
  }
}

export class Bootloader {
  readonly #dir: string;

  constructor(deviceDir: string) {
    this.#dir = resolve(deviceDir, 'slots');
  }

  async hasImage(): Promise<boolean> {
    return (await this.#readRecord()) !== undefined;
  }

  async isOnTrial(): Promise<boolean> {
    return (await this.#readRecord())?.state === 'trial';
  }

  /** As a cable would. The image that was flashed last is not new, and does not undo updates. */
  async flashIfNew(image: Buffer): Promise<void> {
    const sha256 = createHash('sha256').update(image).digest('hex');
    const record = await this.#readRecord();
    if (record && sha256 === (await this.#readText('flashed'))) {
      if (await this.#canBoot(this.#confirmedSlot(record))) return;
    }

    // The spare slot may hold part of a download, which stays good.
    const slot = record ? this.#confirmedSlot(record) : 0;
    await mkdir(this.#dir, { recursive: true, mode: 0o700 });
    await writeAtomically(this.#path(slot), image);
    await this.#writeRecord({ slot, state: 'confirmed' });
    await writeAtomically(this.#path('flashed'), sha256);
  }

  /** Chooses a slot, checks its image, and unpacks the executable. */
  async boot(): Promise<Boot> {
    const record = await this.#readRecord();
    if (!record) throw new StackError(`It has no image in ${this.#dir}. Flash one with --image.`);
    const { slot, state } = record;
    if (state === 'confirmed') return this.#bootConfirmed(slot);
    if (state === 'trial') return this.#fallBack(slot, 'It was reset before it was confirmed.');

    await this.#writeRecord({ slot, state: 'trial' });
    try {
      return { executable: await this.#unpack(slot), slot, isOnTrial: true };
    } catch (error) {
      return this.#fallBack(slot, errorMessage(error));
    }
  }

  async #fallBack(from: Slot, fallback: string): Promise<Boot> {
    await this.#writeRecord({ slot: other(from), state: 'confirmed' });
    return { ...(await this.#bootConfirmed(other(from))), fallback };
  }

  /** The other slot is no way out: it may hold a download that failed its checks. */
  async #bootConfirmed(slot: Slot): Promise<Boot> {
    try {
      return { executable: await this.#unpack(slot), slot, isOnTrial: false };
    } catch (error) {
      throw new StackError(
        `${this.#path(slot)} cannot be booted. ${errorMessage(error)}\nFlash it with --image.`,
      );
    }
  }

  async #unpack(slot: Slot): Promise<string> {
    const executable = executableIn(await readFile(this.#path(slot)));
    const file = this.#path('running');
    const present = await readFile(file).catch(() => undefined);
    if (!present?.equals(executable)) await writeAtomically(file, executable, 0o700);
    return file;
  }

  async #canBoot(slot: Slot): Promise<boolean> {
    try {
      executableIn(await readFile(this.#path(slot)));
      return true;
    } catch {
      return false;
    }
  }

  #confirmedSlot({ slot, state }: BootRecord): Slot {
    return state === 'confirmed' ? slot : other(slot);
  }

  async #readRecord(): Promise<BootRecord | undefined> {
    const [slot, state] = (await this.#readText('boot'))?.trim().split(' ') ?? [];
    if (slot !== '0' && slot !== '1') return undefined;
    if (state !== 'new' && state !== 'trial' && state !== 'confirmed') return undefined;
    return { slot: slot === '0' ? 0 : 1, state };
  }

  #writeRecord({ slot, state }: BootRecord): Promise<void> {
    return writeAtomically(this.#path('boot'), `${slot} ${state}\n`);
  }

  async #readText(name: string): Promise<string | undefined> {
    try {
      return await readFile(this.#path(name), 'utf8');
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return undefined;
      throw error;
    }
  }

  #path(name: Slot | string): string {
    return join(this.#dir, String(name));
  }
}
