import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { errorMessage, StackError } from '../system/errors.ts';
import { findOnPath, runningAsRoot } from '../system/host.ts';
import { installOnSystem, osRelease, PrivateApt } from './apt.ts';
import { cached } from './cache.ts';
import { libraryDirs } from './unpack.ts';

const BROWSERS = ['chromium', 'chromium-browser', 'google-chrome', 'Google Chrome'];
const MAC_CHROME_DIR = '/Applications/Google Chrome.app/Contents/MacOS';
const PACKAGES = ['chromium', 'chromium-common', 'fonts-dejavu-core'];
const ADVICE = 'Install Chromium or Chrome, and put it on PATH or name it in SUBLET_CHROMIUM.';

/** The browser for the end-to-end tests: the machine's own, or else Debian's. */
export async function findChromium(report: (line: string) => void): Promise<string> {
  const present =
    process.env.SUBLET_CHROMIUM ||
    BROWSERS.map((name) => findOnPath(name, [MAC_CHROME_DIR])).find(Boolean);
  if (present) return present;

  // Ubuntu's package is only a pointer to a snap.
  if (osRelease().id !== 'debian') throw new StackError(`No browser was found. ${ADVICE}`);
  try {
    return runningAsRoot ? await installChromium(report) : await unpackChromium(report);
  } catch (error) {
    throw new StackError(`Could not fetch Chromium. ${errorMessage(error)}\n${ADVICE}`);
  }
}

async function installChromium(report: (line: string) => void): Promise<string> {
  report('Installing Chromium through apt');
  await installOnSystem(PACKAGES, report);
  return '/usr/bin/chromium';
}

async function unpackChromium(report: (line: string) => void): Promise<string> {
  const name = `chromium-1-${osRelease().codename}-${process.arch}`;
  const root = await cached(name, async ({ draft, scratch }) => {
    report('Downloading Chromium (first time only)');
    const apt = await PrivateApt.forThisSystem(scratch);
    await apt.unpack(PACKAGES, draft);

    const libraries = (await libraryDirs(draft)).flatMap((dir) => [dir, `${dir}/pulseaudio`]);
    await writeFile(join(draft, 'fonts.conf'), FONT_CONFIGURATION);
    await writeFile(join(draft, 'chromium'), launcher(libraries), { mode: 0o755 });
  });
  return join(root, 'chromium');
}

const FONT_CONFIGURATION = `<fontconfig>
  <dir prefix="relative">usr/share/fonts</dir>
  <dir>/usr/share/fonts</dir>
  <cachedir prefix="relative">font-cache</cachedir>
</fontconfig>
`;

function launcher(libraries: string[]): string {
  return `#!/bin/sh
root=$(dirname "$0")
export LD_LIBRARY_PATH="${libraries.map((dir) => `$root/${dir}`).join(':')}"
export FONTCONFIG_FILE="$root/fonts.conf"
exec "$root/usr/lib/chromium/chromium" "$@"
`;
}
