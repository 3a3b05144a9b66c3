import { Skeleton } from '@mantine/core';
import type { ReactNode } from 'react';
import classes from './stats.module.css';

export function Stats({ children }: { children: ReactNode }) {
  return <div className={classes.stats}>{children}</div>;
}

interface StatProps {
  label: string;
  /** `undefined` while it loads. */
  value: ReactNode;
  note?: ReactNode;
  marker?: ReactNode;
}

export function Stat({ label, value, note, marker }: StatProps) {
  return (
    <div className={classes.stat} role="group" aria-label={label}>
      <div className={classes.label}>
        {marker}
        {label}
      </div>
      <div className={classes.value}>{value ?? <Skeleton h={22} w={90} my={5} />}</div>
      <div className={classes.note}>{note}</div>
    </div>
  );
}
