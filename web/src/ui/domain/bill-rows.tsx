import { UnstyledButton } from '@mantine/core';
import { IconChevronRight } from '@tabler/icons-react';
import { createContext, type CSSProperties, type ReactNode, use } from 'react';
import classes from './bill-lines.module.css';

/** Whether the table has a last column for actions, which every row must then fill. */
export const HasActions = createContext(false);

export interface Opener {
  isOpen: boolean;
  toggle: () => void;
}

interface BillRowProps {
  /** 0 is a line; its steps and its breakdown lie deeper. */
  depth?: number;
  label: ReactNode;
  opener?: Opener | undefined;
  quantity?: ReactNode;
  unitPrice?: ReactNode;
  amount?: ReactNode;
  action?: ReactNode;
  kind?: 'step' | 'share';
}

/** In a narrow table, quantity and price move under the label, so that the amount stays in view. */
export function BillRow(props: BillRowProps) {
  const { depth = 0, label, opener, quantity, unitPrice, amount, action, kind } = props;
  return (
    <tr data-row={kind ?? 'line'} style={{ '--depth': depth } as CSSProperties}>
      <th scope="row" className={classes.label}>
        {opener ? (
          <UnstyledButton
            className={classes.opener}
            aria-expanded={opener.isOpen}
            onClick={opener.toggle}
          >
            <IconChevronRight size={14} aria-hidden />
            {label}
          </UnstyledButton>
        ) : (
          label
        )}
        {quantity && (
          <div className={classes.folded}>
            {quantity}
            {unitPrice && <> at {unitPrice}</>}
          </div>
        )}
      </th>
      <td className={classes.detail}>{quantity}</td>
      <td className={classes.detail}>{unitPrice}</td>
      <td>
        {amount}
        {action && <div className={classes.folded}>{action}</div>}
      </td>
      {use(HasActions) && <td className={classes.detail}>{action}</td>}
    </tr>
  );
}

interface WideRowProps {
  kind: 'heading' | 'share';
  depth?: number;
  children: ReactNode;
}

/** A row across all columns: a heading, a pager, or a wait. */
export function WideRow({ kind, depth = 0, children }: WideRowProps) {
  return (
    <tr data-row={kind} style={{ '--depth': depth } as CSSProperties}>
      <td colSpan={use(HasActions) ? 5 : 4} className={classes.wide}>
        {children}
      </td>
    </tr>
  );
}
