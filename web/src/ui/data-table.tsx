import { Box, Button, Checkbox, Group, UnstyledButton, VisuallyHidden } from '@mantine/core';
import { IconArrowDown, IconArrowUp, IconSelector } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { formatCount } from '../lib/format.ts';
import { ActionButton } from './buttons.tsx';
import classes from './data-table.module.css';
import { Muted } from './figures.tsx';
import { Loaded, type Source } from './states.tsx';
import type { Selection } from './use-selection.ts';

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Figures and actions are right-aligned. The header of actions is for screen readers only. */
  kind?: 'figure' | 'actions';
  sortKey?: string;
  /** Lines up the columns of tables that sit one above another. */
  width?: string;
  /** Left out on a phone. */
  secondary?: boolean;
  /** For a sentence. Other cells keep to one line. */
  wraps?: boolean;
  hidden?: boolean;
}

export interface Sorting {
  key: string;
  descending: boolean;
  onChange: (key: string, descending: boolean) => void;
}

export interface Paging {
  page: number;
  next: (() => void) | undefined;
  previous: (() => void) | undefined;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rowKey: (row: Row) => string;
  sorting?: Sorting;
  selection?: Selection | undefined;
  maxHeight?: number;
}

function HeaderCell<Row>({ column, sorting }: { column: Column<Row>; sorting?: Sorting }) {
  const { header, kind, sortKey, secondary, width } = column;
  const cell = { scope: 'col', style: { width }, 'data-kind': kind, 'data-secondary': secondary };
  if (kind === 'actions') {
    return (
      <th {...cell}>
        <VisuallyHidden>{header}</VisuallyHidden>
      </th>
    );
  }
  if (!sorting || !sortKey) return <th {...cell}>{header}</th>;

  const isSorted = sorting.key === sortKey;
  const [Arrow, direction] = sorting.descending
    ? ([IconArrowDown, 'descending'] as const)
    : ([IconArrowUp, 'ascending'] as const);
  return (
    <th {...cell} aria-sort={isSorted ? direction : undefined}>
      <UnstyledButton
        className={classes.sort}
        onClick={() => sorting.onChange(sortKey, isSorted && !sorting.descending)}
      >
        {header}
        {isSorted ? <Arrow size={13} aria-hidden /> : <IconSelector size={13} aria-hidden />}
      </UnstyledButton>
    </th>
  );
}

interface SelectBoxProps {
  label: string;
  keys: string[];
  inView: string[];
  selection: Selection;
}

function SelectBox({ label, keys, inView, selection }: SelectBoxProps) {
  const chosen = keys.filter(selection.has).length;
  return (
    <Checkbox
      size="xs"
      aria-label={label}
      checked={chosen === keys.length}
      indeterminate={chosen > 0 && chosen < keys.length}
      onChange={() => selection.set(keys, chosen < keys.length, inView)}
    />
  );
}

/** Rows that are already at hand. For rows from the API, use `DataTable`. */
export function Table<Row>(props: TableProps<Row> & { rows: Row[] }) {
  const { label, rows, rowKey, sorting, selection, maxHeight } = props;
  const columns = props.columns.filter((column) => !column.hidden);
  const inView = rows.map(rowKey);
  return (
    <div
      className={classes.scroller}
      style={{ maxHeight }}
      role="group"
      aria-label={`${label} table`}
      tabIndex={0}
    >
      <table className={classes.table} aria-label={label}>
        <thead>
          <tr>
            {selection && (
              <td data-kind="select">
                <SelectBox
                  label="Select all on this page"
                  keys={inView}
                  inView={inView}
                  selection={selection}
                />
              </td>
            )}
            {columns.map((column, index) => (
              <HeaderCell key={index} column={column} sorting={sorting} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} data-selected={selection?.has(rowKey(row))}>
              {selection && (
                <td data-kind="select">
                  <SelectBox
                    label={`Select ${rowKey(row)}`}
                    keys={[rowKey(row)]}
                    inView={inView}
                    selection={selection}
                  />
                </td>
              )}
              {columns.map(({ kind, secondary, wraps, cell }, index) => (
                <td key={index} data-kind={kind} data-secondary={secondary} data-wraps={wraps}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function PageButtons({ paging, size }: { paging: Paging; size: 'xs' | 'compact-xs' }) {
  const { previous, next } = paging;
  return (
    <>
      <ActionButton
        size={size}
        onClick={previous}
        disabledBecause={!previous && 'This is the first page.'}
      >
        Previous
      </ActionButton>
      <ActionButton size={size} onClick={next} disabledBecause={!next && 'This is the last page.'}>
        Next
      </ActionButton>
    </>
  );
}

export function Pager({ paging }: { paging: Paging | undefined }) {
  if (!paging?.next && !paging?.previous) return null;
  return (
    <Group className={classes.pager} gap="xs">
      <Box mr="auto">
        <Muted>Page {paging.page}</Muted>
      </Box>
      <PageButtons paging={paging} size="xs" />
    </Group>
  );
}

interface DataTableProps<Row> extends TableProps<Row> {
  source: Source<Row[]> & { paging?: Paging };
  empty: ReactNode;
}

export function DataTable<Row>({ source, empty, ...table }: DataTableProps<Row>) {
  return (
    <div aria-busy={source.isPlaceholderData}>
      <Loaded source={source}>
        {(rows) => (rows.length > 0 ? <Table {...table} rows={rows} /> : empty)}
      </Loaded>
      <Pager paging={source.paging} />
    </div>
  );
}

/** What can be done to the selected rows. It floats, so selecting a row moves nothing. */
export function BulkBar({
  count,
  onClear,
  children,
}: {
  count: number;
  onClear: () => void;
  children: ReactNode;
}) {
  if (count === 0) return null;
  return (
    <Group className={classes.bulk} gap={8} role="group" aria-label="Selected rows">
      <strong role="status">{formatCount(count)} selected</strong>
      {children}
      <Button size="xs" variant="subtle" onClick={onClear}>
        Clear
      </Button>
    </Group>
  );
}
