import { Skeleton } from '@mantine/core';
import type { ReactNode } from 'react';
import { Muted } from './figures.tsx';
import classes from './stats.module.css';

export function Stats({ children }: { children: ReactNode }) {
  return <div className={classes.stats}>{children}</div>;
}

interface StatProps {
  label: string;
  /** `undefined` while it loads. */
  value: ReactNode;
  /** Why there is no value, if it could not be loaded. */
  error?: Error | null;
  note?: ReactNode;
  marker?: ReactNode;
}

export function Stat({ label, value, error, note, marker }: StatProps) {
  const missing = error ? (
    <span title={error.message}>
      <Muted>Not loaded</Muted>
    </span>
  ) : (
    <Skeleton h={22} w={90} my={5} />
  );

  return (
    <div className={classes.stat} role="group" aria-label={label}>
      <div className={classes.label}>
        {marker}
        {label}
      </div>
      <div className={classes.value}>{value ?? missing}</div>
      <div className={classes.note}>{note}</div>
    </div>
  );
}
