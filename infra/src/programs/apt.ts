import { existsSync, readFileSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { errorMessage, StackError } from '../system/errors.ts';
import { run } from '../system/run.ts';

const DEBIAN_KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

export function osRelease(): { id: string; version: number; codename: string } {
  const path = '/etc/os-release';
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const fields = parseEnv(text) as Partial<Record<string, string>>;
  return {
    id: fields.ID ?? process.platform,
    version: Number(fields.VERSION_ID ?? Infinity),
    codename: fields.VERSION_CODENAME ?? 'unknown',
  };
}

/** For root, and for tests alone: running Sublet installs nothing. */
export async function installOnSystem(packages: string[], report: (line: string) => void) {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const install = ['install', '--yes', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=300'];
  // One unreachable source fails an update, and need not be the one that has the packages.
  await run('apt-get', ['update'], { env }).catch((error: unknown) => report(errorMessage(error)));
  await run('apt-get', [...install, ...packages], { env });
}

/**
 * apt with its own lists and cache under a scratch folder. It keeps the machine's proxy settings
 * and checks signatures, but needs no privileges and installs nothing.
 */
export class PrivateApt {
  readonly #dir: string;
  readonly #signal: AbortSignal | undefined;

  private constructor(dir: string, signal: AbortSignal | undefined) {
    this.#dir = dir;
    this.#signal = signal;
  }

  /** The machine's own sources. Dependencies that are already installed are not fetched. */
  static async forThisSystem(dir: string, signal?: AbortSignal): Promise<PrivateApt> {
    const apt = new PrivateApt(dir, signal);
    await apt.#configure({});
    await apt.#run('apt-get', ['update']);
    return apt;
  }

  /** The machine's own sources, as if nothing were installed. */
  static async forEmptySystem(dir: string, signal?: AbortSignal): Promise<PrivateApt> {
    const apt = new PrivateApt(dir, signal);
    await apt.#configure({ 'Dir::State::status': '/dev/null' });
    await apt.#run('apt-get', ['update']);
    return apt;
  }

  /** Another Debian suite on the machine's mirror. Every dependency is fetched, libc included. */
  static async forSuite(dir: string, suite: string, signal?: AbortSignal): Promise<PrivateApt> {
    const apt = new PrivateApt(dir, signal);
    const sources = join(dir, 'sources.list');
    await apt.#configure({
      'Dir::Etc::SourceList': sources,
      'Dir::Etc::SourceParts': join(dir, 'none'),
      'Dir::Etc::Preferences': '/dev/null',
      'Dir::Etc::PreferencesParts': join(dir, 'none'),
      'Dir::State::status': '/dev/null',
      'APT::Default-Release': '',
    });

    let failure: unknown = new StackError("apt's sources name no Debian mirror.");
    for (const mirror of await debianMirrors()) {
      await writeFile(sources, `deb [signed-by=${DEBIAN_KEYRING}] ${mirror} ${suite} main\n`);
      try {
        await apt.#run('apt-get', ['update', '--error-on=any']);
        return apt;
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  async packageNames(prefix: string): Promise<string[]> {
    return (await this.#run('apt-cache', ['pkgnames', prefix])).split('\n');
  }

  /** Unpacks the packages and their dependencies, less those that match `except`, into `root`. */
  async unpack(packages: string[], root: string, except?: RegExp): Promise<void> {
    const simulate = ['install', '--simulate', '--no-install-recommends'];
    const plan = await this.#run('apt-get', [...simulate, ...packages]);
    const planned = plan.match(/(?<=^Inst )\S+/gm) ?? [];
    const wanted = new Set([...packages, ...planned.filter((name) => !except?.test(name))]);
    await this.#run('apt-get', ['download', ...wanted]);

    for (const file of await readdir(this.#dir)) {
      if (!file.endsWith('.deb')) continue;
      await run('dpkg-deb', ['-x', join(this.#dir, file), root], { signal: this.#signal });
    }
  }

  async #configure(overrides: Record<string, string>): Promise<void> {
    for (const folder of ['lists/partial', 'cache/archives/partial', 'none']) {
      await mkdir(join(this.#dir, folder), { recursive: true });
    }
    const settings = {
      'Dir::State::Lists': join(this.#dir, 'lists'),
      'Dir::Cache': join(this.#dir, 'cache'),
      'Dir::Cache::pkgcache': 'pkgcache.bin',
      'Acquire::Languages': 'none',
      'Acquire::Retries': '3',
      'Acquire::AllowInsecureRepositories': 'false',
      'APT::Get::AllowUnauthenticated': 'false',
      ...overrides,
    };
    const lines = [
      // The machine's hooks would act on its real cache, and its extra indexes are not needed.
      '#clear APT::Update;',
      '#clear Acquire::IndexTargets::deb::DEP-11;',
      ...Object.entries(settings).map(([name, value]) => `${name} "${value}";`),
    ];
    await writeFile(join(this.#dir, 'apt.conf'), `${lines.join('\n')}\n`);
  }

  #run(program: string, args: string[]): Promise<string> {
    return run(program, ['-c', join(this.#dir, 'apt.conf'), ...args], {
      cwd: this.#dir,
      env: { ...process.env, LC_ALL: 'C' },
      signal: this.#signal,
    });
  }
}

/** Sources that look like Debian's archive. A vendor's lookalike then fails the signature check. */
async function debianMirrors(): Promise<Set<string>> {
  const format = '$(REPO_URI) $(RELEASE) $(COMPONENT)';
  const targets = await run('apt-get', ['indextargets', '--no-release-info', '--format', format]);
  const releases = [osRelease().codename, 'stable', 'oldstable', 'testing', 'unstable', 'sid'];

  const mirrors = new Set<string>();
  for (const line of targets.split('\n')) {
    const [uri = '', release = '', component] = line.split(' ');
    if (component === 'main' && releases.includes(release)) mirrors.add(uri);
  }
  return mirrors;
}
