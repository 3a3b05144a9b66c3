import { type Evidence, evidence, EVIDENCE_FORMAT } from '@sublet/schemas/evidence';

export class UnreadableEvidence extends Error {}

function parseJson(text: string): unknown {
  try {
    // Some editors put a byte order mark first.
    return JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    throw new UnreadableEvidence(`It is not JSON, or was cut short: ${cause}`);
  }
}

export function parseEvidence(text: string): Evidence {
  const json = parseJson(text);
  const format = typeof json === 'object' && json !== null && 'format' in json && json.format;
  if (typeof format !== 'string' || !format.startsWith('sublet evidence ')) {
    throw new UnreadableEvidence('It is not a Sublet evidence file.');
  }
  if (format !== EVIDENCE_FORMAT) {
    const found = format.slice(0, 40);
    throw new UnreadableEvidence(
      `Its format is "${found}". This reads "${EVIDENCE_FORMAT}". Use a newer Sublet.`,
    );
  }

  const parsed = evidence.safeParse(json);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const field = issue?.path.length ? issue.path.map(String).join('.') : 'its top level';
  throw new UnreadableEvidence(`It is malformed at ${field}: ${issue?.message ?? ''}`);
}
