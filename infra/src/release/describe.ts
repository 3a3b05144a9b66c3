import { inBytes } from '@sublet/api/releases/rules/refusals';
import type { ImageFacts, ReleaseKey, UploadedRelease } from '@sublet/schemas/http/releases';

export function describeImage(facts: ImageFacts, keyId: string | null): string {
  const rows = {
    Project: facts.project,
    Version: facts.version,
    Chip: facts.chip,
    'Security version': facts.securityVersion,
    Size: inBytes(facts.size),
    Compiled: facts.compiled,
    'ESP-IDF': facts.idfVersion,
    Digest: facts.digest,
    'SHA-256': facts.sha256,
    'Secure boot': facts.secureBoot === null ? 'no block' : `version ${facts.secureBoot} block`,
    Signature: keyId === null ? 'none' : `names the key ${keyId}`,
  };
  return Object.entries(rows)
    .filter(([, value]) => value !== '')
    .map(([label, value]) => `${label.padEnd(18)}${value}`)
    .join('\n');
}

export function describeUpload(release: UploadedRelease): string {
  const { id, version, chip, isNew, programs } = release;
  const rows = programs.map(
    (program) => `  ${program.id}  ${inBytes(program.flashBytes).padStart(15)}  ${program.task}`,
  );
  const outcome = isNew ? 'is now' : 'was already';
  return [`Version ${version} for ${chip} ${outcome} release ${id}`, ...rows].join('\n');
}

export function describeKey({ id, name, retiredAt }: ReleaseKey): string {
  return `${id}  ${retiredAt === null ? 'in use ' : 'retired'}  ${name}`;
}

/** One line that is redrawn on a terminal, and a line for each quarter in a log. */
export function showProgress(totalBytes: number): (sentBytes: number) => void {
  const { isTTY } = process.stderr;
  const stepPercent = isTTY ? 1 : 25;
  let shownPercent = 0;

  return (sentBytes) => {
    const percent = Math.floor((100 * sentBytes) / totalBytes / stepPercent) * stepPercent;
    if (percent === shownPercent) return;
    shownPercent = percent;
    const end = isTTY && percent < 100 ? '\r' : '\n';
    process.stderr.write(`Uploading ${inBytes(totalBytes)}: ${percent}%${end}`);
  };
}
