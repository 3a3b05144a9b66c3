import type { Statement } from '@sublet/schemas/http/bills';
import { addMonths, monthOf } from '@sublet/schemas/months';
import { termsIn } from '../../pricing/rules/plans.ts';
import {
  type Account,
  type FrozenRating,
  type Issued,
  type Measure,
  ownLines,
  sumBy,
  tariffOf,
  withBorrowedPrices,
} from './account.ts';
import { alreadyBilledLines, lateLines } from './corrections.ts';
import { tierOf, unpricedTiers } from './rating.ts';
import { statementOf } from './statement.ts';

/** All that one tenant's bill for one month is made from. */
export interface Books {
  account: Account;
  issued: Issued[];
  /** Everything in the bill's month, and the ticks of each invoiced month before it, by charge. */
  measures: Measure[];
  /** Notes on the bill's month: waits for programs, and changes that the tenant was told of. */
  notices: string[];
}

export interface Draft {
  statement: Statement;
  plan: { id: string; name: string };
  rating: FrozenRating;
  /** Numbers of the invoices whose months it corrects. */
  corrects: string[];
  unpricedTiers: string[];
}

function quantitiesIn({ measures }: Books, month: string) {
  const inMonth = measures.filter((measure) => measure.month === month);
  return sumBy(inMonth, 'charge');
}

/**
 * Any ended month may be finalised next, so each carries the corrections of those before it. The
 * running month leaves them to last month's draft while there is one, so that they show once.
 */
function monthsToCorrect({ issued }: Books, month: string, now: Date): Issued[] {
  const lastMonth = addMonths(monthOf(now), -1);
  const isLastMonthInvoiced = issued.some((invoice) => invoice.month === lastMonth);
  const carries = month <= lastMonth || (month === monthOf(now) && isLastMonthInvoiced);
  return carries ? issued.filter((invoice) => invoice.month < month) : [];
}

/** The bill for a month that is not invoiced: what finalising it now would freeze. */
export function draftBill(books: Books, month: string, now: Date): Draft {
  const { account, issued } = books;
  const quantities = quantitiesIn(books, month);
  const tariff = withBorrowedPrices(tariffOf(account, month), quantities, account.plans);
  const { terms, digits } = tariff;

  const corrected = monthsToCorrect(books, month, now)
    .map((invoice) => ({
      invoice,
      lines: lateLines(invoice, quantitiesIn(books, invoice.month), books),
    }))
    .filter(({ lines }) => lines.length > 0);
  const lines = [
    ...ownLines(account, quantities, tariff),
    ...alreadyBilledLines(month, issued, digits),
    ...corrected.flatMap((correction) => correction.lines),
  ];

  const reserved = [...quantities].filter(([charge]) => tierOf(charge) === undefined);
  const taxes = [account.tax, ...corrected.map(({ invoice }) => invoice.rating.tax)];
  const statement = statementOf(lines, digits, taxes);
  return {
    statement: { ...statement, notes: [...statement.notes, ...books.notices] },
    plan: termsIn(account.plans, month).plan,
    rating: {
      terms,
      tax: account.tax,
      reserved: Object.fromEntries(reserved.map(([meter, ratio]) => [meter, ratio.toFraction()])),
    },
    corrects: corrected.map(({ invoice }) => invoice.number),
    unpricedTiers: unpricedTiers(quantities, terms),
  };
}
