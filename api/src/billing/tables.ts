import type { Basis } from '@sublet/schemas/evidence';
import type { InvoiceDocument } from '@sublet/schemas/http/invoice-document';
import type { Generated, JSONColumnType } from 'kysely';
import type { FrozenRating } from './rules/frozen.ts';

interface PostalDetails {
  address: string | null;
  country: string | null;
  vat_id: string | null;
  email: string | null;
}

export type DocumentKind = 'invoice' | 'credit_note';

declare module '../platform/database.ts' {
  interface Tables {
    company: PostalDetails & {
      name: string | null;
      payment_terms_days: number;
      payment_instructions: string | null;
      auto_finalise_after_days: number | null;
    };
    billing_profiles: PostalDetails & {
      tenant_id: string;
      legal_name: string | null;
      tax_percent: Generated<string>;
      tax_note: string | null;
      payment_terms_days: number | null;
      monthly_budget: string | null;
      budget_action: Generated<'warn' | 'spot' | 'stop'>;
    };
    document_numbers: { kind: DocumentKind; prefix: string; last_number: number };
    invoices: {
      id: Generated<string>;
      position: Generated<string>;
      kind: DocumentKind;
      number: string;
      tenant_id: string;
      month: string;
      credits_id: string | null;
      plan_id: string | null;
      currency: string;
      subtotal: string;
      total: string;
      issued_at: Date;
      due_at: Date | null;
      document: JSONColumnType<InvoiceDocument>;
      rating: JSONColumnType<FrozenRating | null, string | null, string | null>;
      basis: JSONColumnType<Basis | null, string | null, string | null>;
      voided_at: Date | null;
      void_reason: string | null;
    };
  }
}
