import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { MAX_USAGE_ROWS } from '@sublet/schemas/evidence';
import { uuidParams } from '@sublet/schemas/http/invoices';
import { proof } from '@sublet/schemas/http/proof';
import { Places } from '../platform/http/places.ts';
import { type Route, route } from '../platform/http/route.ts';
import { writeEvidence } from './file.ts';
import { openEvidence } from './head.ts';
import { readProof } from './proof.ts';

const STALL_TIMEOUT_MS = 60_000;
const downloads = new Places(4, 'downloads of evidence');

const LIMITS =
  'A credit note for a line has none (409). An invoice with more than ' +
  `${MAX_USAGE_ROWS.toLocaleString('en')} rows of usage by device, epoch and task is refused (422).`;

export const evidenceRoutes: Route[] = [
  route({
    name: 'downloadInvoiceEvidence',
    tag: 'Invoices',
    summary: "Download an invoice's evidence, for `sublet verify`",
    description: `The invoice with its prices, usage, receipts and certificates, sealed. ${LIMITS}`,
    method: 'get',
    path: '/invoices/{id}/evidence',
    permission: 'invoices.read',
    params: uuidParams,
    streams: 'application/json',
    async handle({ db, params, actor, now, services: { authority }, response }) {
      const freePlace = downloads.take(actor.tenantId ?? '');
      try {
        const source = { authorityPem: authority.caPem, now };
        const { head, pages } = await openEvidence(db, actor.tenantId, params.id, source);
        const text = writeEvidence(db, head, pages, authority.issueSealer(now));
        response.attachment(`${head.invoice.number}.evidence.json`).setTimeout(STALL_TIMEOUT_MS);
        await pipeline(Readable.from(text), response);
      } finally {
        freePlace();
      }
    },
  }),

  route({
    name: 'getInvoiceProof',
    tag: 'Invoices',
    summary: "Read how much of an invoice its devices' receipts prove",
    description: `The verdict on its evidence, with the receipts that have come so far. ${LIMITS}`,
    method: 'get',
    path: '/invoices/{id}/proof',
    permission: 'invoices.read',
    params: uuidParams,
    answer: proof,
    async handle({ db, params, actor, now, services: { authority } }) {
      const source = { authorityPem: authority.caPem, now };
      const { head, pages } = await openEvidence(db, actor.tenantId, params.id, source);
      return readProof(db, head, pages);
    },
  }),
];
