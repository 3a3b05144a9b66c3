import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pythonWith } from '../programs/python.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { lastLines } from '../system/run.ts';

const PACKAGE = 'esp-idf-nvs-partition-gen';
const VERSION = '0.3.0';
const SCRIPT = join(import.meta.dirname, 'write-images.py');

interface ImageRequest {
  sizeBytes: number;
  namespace: string;
  strings: Record<string, string>;
  /** The two XTS keys, for an encrypted image. */
  keyHex?: string | undefined;
}

/** Espressif's NVS generator, in one Python process. */
export interface Generator {
  makeImage(request: ImageRequest): Promise<Buffer>;
  stop(): void;
}

async function startWith(python: string): Promise<Generator> {
  // Isolated, so that nothing in the working folder is imported and handed the keys.
  const child = spawn(python, ['-I', SCRIPT]);
  let complaints = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => (complaints += text));
  child.on('error', (error) => (complaints += error.message));
  child.stdin.on('error', () => undefined);
  const closed = new Promise((resolve) => child.once('close', resolve));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function nextLine(): Promise<string> {
    const line = await lines.next();
    if (!line.done) return line.value;
    await closed;
    throw new StackError(`Espressif's NVS generator failed: ${lastLines(complaints, 1)}`);
  }

  await nextLine();
  return {
    // Answers come in the order of the requests, so calls may overlap.
    async makeImage(request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      return Buffer.from(await nextLine(), 'base64');
    },
    stop: () => void child.stdin.end(),
  };
}

/** Prefers the Python of an active ESP-IDF, which needs no download. */
export async function startGenerator(say: (line: string) => void): Promise<Generator> {
  const idfEnvironment = process.env.IDF_PYTHON_ENV_PATH;
  if (idfEnvironment) {
    try {
      return await startWith(join(idfEnvironment, 'bin/python'));
    } catch (error) {
      say(`Not using ESP-IDF's Python. ${errorMessage(error)}`);
    }
  }
  return startWith(await pythonWith(PACKAGE, VERSION, say));
}
