import { VisuallyHidden } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { formatDuration } from '../../lib/format.ts';
import { formatDecimal, formatUnitPrice } from '../../lib/money.ts';
import { Muted } from '../figures.tsx';
import { Money } from '../money.tsx';
import classes from './bill-lines.module.css';
import { BillRow, HasActions, WideRow } from './bill-rows.tsx';

type Line = Schemas['BillLine'];

/** A bill, an invoice or a preview. Without `total`, the table ends at the subtotal. */
export interface Statement {
  lines: Line[];
  subtotal: string;
  taxes?: Schemas['TaxGroup'][];
  total?: string;
}

interface BillLinesProps {
  label: string;
  statement: Statement;
  currency: string;
  /** The rows under an opened usage line. Without it, lines do not open. */
  breakdown?: (line: Line) => ReactNode;
  action?: ((line: Line) => ReactNode) | undefined;
  /** Rows after the total, such as what has been paid. The last row of all is set in bold. */
  afterTotal?: { label: string; amount: string }[];
}

export function Quantity({ value, unit }: { value: string; unit: string | null }) {
  const isCpuTime = unit === 'ticks' && /^\d+$/.test(value);
  return (
    <data value={value} title={isCpuTime ? `${formatDuration(value)} of CPU` : undefined}>
      {formatDecimal(value)} {unit && <span className={classes.unit}>{unit}</span>}
    </data>
  );
}

function LineRows({ line, currency, breakdown, action }: BillLinesProps & { line: Line }) {
  const [isOpen, { toggle }] = useDisclosure();
  const isUsage = line.kind === 'usage';
  const { unitPrice, per } = line;
  return (
    <>
      <BillRow
        label={line.description}
        opener={isUsage && breakdown ? { isOpen, toggle } : undefined}
        quantity={isUsage && <Quantity value={line.quantity} unit={line.unit} />}
        unitPrice={isUsage && unitPrice !== null && formatUnitPrice(unitPrice, currency, per)}
        amount={<Money amount={line.amount} currency={currency} />}
        action={action?.(line)}
      />
      {line.steps.map((step) => (
        <BillRow
          key={step.label}
          kind="step"
          depth={1}
          label={step.label.replace(/\d+(\.\d+)?/g, formatDecimal)}
          quantity={formatDecimal(step.quantity)}
          unitPrice={formatUnitPrice(step.unitPrice, currency, step.per)}
        />
      ))}
      {isOpen && breakdown?.(line)}
    </>
  );
}

function totalsOf({ subtotal, taxes = [], total }: Statement) {
  if (total === undefined) return [{ label: 'Total before tax', amount: subtotal }];
  return [
    { label: 'Subtotal', amount: subtotal },
    ...taxes.map(({ rate, tax }) => ({ label: `Tax at ${rate}%`, amount: tax })),
    { label: 'Total', amount: total },
  ];
}

export function BillLines(props: BillLinesProps) {
  const { label, statement, currency, breakdown, action, afterTotal = [] } = props;
  const own = statement.lines.filter((line) => line.correction === null);
  const corrections = statement.lines.filter((line) => line.correction !== null);
  const rowsOf = (line: Line) => <LineRows key={line.id} {...props} line={line} />;

  return (
    <HasActions value={action !== undefined}>
      <div className={classes.frame} data-opens={breakdown !== undefined}>
        <table className={classes.table} aria-label={label}>
          <thead>
            <tr>
              <th scope="col" className={classes.label}>
                Description
              </th>
              <th scope="col" className={classes.detail}>
                Quantity
              </th>
              <th scope="col" className={classes.detail}>
                Unit price
              </th>
              <th scope="col">Amount</th>
              {action && (
                <th scope="col" className={classes.detail}>
                  <VisuallyHidden>Actions</VisuallyHidden>
                </th>
              )}
            </tr>
          </thead>
          <tbody>
            {own.map(rowsOf)}
            {corrections.length > 0 && (
              <WideRow kind="heading">
                <b>Corrections</b> <Muted>at the prices of the month they belong to</Muted>
              </WideRow>
            )}
            {corrections.map(rowsOf)}
          </tbody>
          <tfoot>
            {[...totalsOf(statement), ...afterTotal].map((row) => (
              <BillRow
                key={row.label}
                label={row.label}
                amount={<Money amount={row.amount} currency={currency} />}
              />
            ))}
          </tfoot>
        </table>
      </div>
    </HasActions>
  );
}
