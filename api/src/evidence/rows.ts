/**
 * An invoice's usage, receipts and certificates, a page at a time. Frozen usage never changes and
 * receipts are only added, so pages need no common snapshot, and no connection is held between them.
 */
import {
  type DeviceCertificate,
  type EvidenceHead,
  MAX_USAGE_ROWS,
  type Receipt,
  type UsageRow,
} from '@sublet/schemas/evidence';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { Problem } from '../platform/http/problem.ts';
import { isAnyOf } from '../platform/queries.ts';

/** Few enough that a page keeps the process for some tens of milliseconds. */
const PAGE_ROWS = 2000;

export interface UsagePages {
  invoiceId: string;
  /** The invoice, and those that stood when it was issued. */
  invoiceIds: string[];
  /** The last device of each page. */
  ends: string[];
}

export async function planPages(
  db: Database,
  { invoice, basis }: Pick<EvidenceHead, 'invoice' | 'basis'>,
  pageRows = PAGE_ROWS,
): Promise<UsagePages> {
  const { rows } = await sql<{ device_id: string; position: string }>`
    SELECT device_id, position FROM (
      SELECT device_id, row_number() OVER in_order AS position,
        lead(device_id) OVER in_order IS NULL AS is_last
      FROM invoice_epochs WHERE invoice_id = ${invoice.id}
      WINDOW in_order AS (ORDER BY device_id) ORDER BY device_id LIMIT ${MAX_USAGE_ROWS + 1}
    ) AS numbered
    WHERE is_last OR position % ${pageRows} = 0 OR position > ${MAX_USAGE_ROWS}
    ORDER BY position`.execute(db);
  if (Number(rows.at(-1)?.position) > MAX_USAGE_ROWS) {
    const limit = `${MAX_USAGE_ROWS.toLocaleString('en')} rows of usage by device, epoch and task`;
    throw new Problem(422, `${invoice.number} has over ${limit}, the most that evidence holds.`);
  }

  const stood = await db
    .selectFrom('invoices')
    .select('id')
    .where('tenant_id', '=', invoice.tenant)
    .where(isAnyOf('number', basis?.stood.map(({ number }) => number) ?? []))
    .execute();
  return {
    invoiceId: invoice.id,
    invoiceIds: [invoice.id, ...stood.map(({ id }) => id)],
    ends: [...new Set(rows.map((row) => row.device_id))],
  };
}

/** Each page has all the rows of its devices. */
export async function* usageIn(db: Database, { invoiceId, invoiceIds, ends }: UsagePages) {
  const isOwn = sql`invoice_id = ${invoiceId}`;
  for (const [page, end] of ends.entries()) {
    const { rows } = await sql<UsageRow>`
      SELECT device_id AS device, epoch, task_id AS task, tier_id AS tier,
        json_object_agg(line_id, ticks::text) FILTER (WHERE ${isOwn}) AS ticks,
        coalesce(sum(ticks) FILTER (WHERE NOT ${isOwn}), 0)::text AS "billedBefore",
        max(seq)::float8 AS "lastSeq"
      FROM invoice_epochs
      WHERE invoice_id = ANY(${invoiceIds}::uuid[])
        AND device_id > ${ends[page - 1] ?? ''} AND device_id <= ${end}
      GROUP BY 1, 2, 3, 4 HAVING bool_or(${isOwn}) ORDER BY 1, 2, 3, 4`.execute(db);
    yield rows;
  }
}

/** For each row, the earliest receipt that covers all its reports, or else the latest before. */
export async function readReceiptsFor(db: Database, usage: UsageRow[]): Promise<Receipt[]> {
  const each = (key: keyof UsageRow) => usage.map((row) => row[key]);
  const ofRow = sql`
    SELECT * FROM receipts
    WHERE task_id = used.task AND device_id = used.device AND receipts.epoch = used.epoch`;
  const { rows } = await sql<Receipt>`
    SELECT DISTINCT ON (device_id, found.epoch, task_id, found.seq)
      device_id AS device, found.epoch, task_id AS task, found.seq::float8 AS seq,
      time_ms::float8 AS time, encode(program_sha256, 'hex') AS program, tiers,
      encode(signature, 'hex') AS signature, certificate_serial AS certificate
    FROM unnest(
      ${each('device')}::text[], ${each('epoch')}::text[], ${each('task')}::text[],
      ${each('lastSeq')}::bigint[]
    ) AS used (device, epoch, task, last_seq),
    LATERAL (
      (${ofRow} AND seq >= last_seq ORDER BY seq LIMIT 1)
      UNION ALL
      (${ofRow} AND seq < last_seq ORDER BY seq DESC LIMIT 1)
      LIMIT 1
    ) AS found
    ORDER BY device_id, found.epoch, task_id, found.seq`.execute(db);
  return rows;
}

export async function* certificatesWith(db: Database, serials: ReadonlySet<string>) {
  const all = [...serials];
  for (let first = 0; first < all.length; first += PAGE_ROWS) {
    const page: DeviceCertificate[] = await db
      .selectFrom('device_certificates')
      .select(['serial', 'device_id as device', 'certificate_pem as pem'])
      .where(isAnyOf('serial', all.slice(first, first + PAGE_ROWS)))
      .orderBy('device_id')
      .orderBy('serial')
      .execute();
    yield page;
  }
}
