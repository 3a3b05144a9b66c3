import { uuidParams } from '@sublet/schemas/http/invoices';
import { type Route, route } from '../../platform/http/route.ts';
import { readIssued } from '../invoices/issued.ts';
import { renderPdf } from './render.ts';

export const pdfRoutes: Route[] = [
  route({
    name: 'downloadInvoicePdf',
    tag: 'Invoices',
    summary: 'Download an invoice or a credit note as a PDF',
    method: 'get',
    path: '/invoices/{id}/pdf',
    permission: 'invoices.read',
    params: uuidParams,
    streams: 'application/pdf',
    async handle({ db, params, actor, response }) {
      const { filename, content } = await renderPdf(
        await readIssued(db, params.id, actor.tenantId),
      );
      response.attachment(filename).send(content);
    },
  }),
];
