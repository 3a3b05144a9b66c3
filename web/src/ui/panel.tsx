import { Group, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import classes from './panel.module.css';
import { Failed } from './states.tsx';

interface PanelProps {
  title?: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** Tables and lists run from edge to edge. */
  flush?: boolean;
  children: ReactNode;
}

export function Panel({ title, description, actions, flush, children }: PanelProps) {
  return (
    <section className={classes.panel} aria-label={title}>
      {title && (
        <div className={classes.header}>
          <div className={classes.heading}>
            <Title order={2}>{title}</Title>
            {description && (
              <Text size="xs" c="dimmed">
                {description}
              </Text>
            )}
          </div>
          {actions && <Group gap="xs">{actions}</Group>}
        </div>
      )}
      <div className={flush ? classes.flush : classes.body}>{children}</div>
    </section>
  );
}

interface FailedPanelProps {
  title: string;
  error: Error;
  retry: () => unknown;
}

/** For a panel that hides while it is empty, so that a failure does not pass for nothing to show. */
export function FailedPanel({ title, error, retry }: FailedPanelProps) {
  return (
    <Panel title={title}>
      <Failed error={error} retry={retry} />
    </Panel>
  );
}

/** A wide column beside a narrow one, stacked on a small screen. */
export function Columns({ main, side }: { main: ReactNode; side: ReactNode }) {
  return (
    <div className={classes.columns}>
      <div className={classes.column}>{main}</div>
      <div className={classes.column}>{side}</div>
    </div>
  );
}

/** One line of a flush panel that is a list rather than a table. */
export function PanelRow({ children }: { children: ReactNode }) {
  return <div className={classes.row}>{children}</div>;
}

/** Labelled values. A fact whose value is `undefined` is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  const shown = Object.entries(facts).filter(([, value]) => value !== undefined);
  return (
    <dl className={classes.facts}>
      {shown.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
