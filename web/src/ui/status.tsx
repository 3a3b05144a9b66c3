import { IconAlertTriangle, IconInfoCircle } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import classes from './status.module.css';

/** Apart from the accent and the charts, colour means one of these, and always has words beside it. */
export type Tone = 'good' | 'calm' | 'warn' | 'bad' | 'neutral';

export function Dot({ tone }: { tone: Tone }) {
  return <span className={classes.dot} data-tone={tone} />;
}

export function Swatch({ colour }: { colour: string }) {
  return <span className={classes.swatch} style={{ background: colour }} />;
}

export function Status({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <span className={classes.status} data-tone={tone}>
      {children}
    </span>
  );
}

/** A word that describes something without judging it: a tag, a tier, "Simulated". */
export function Label({ children }: { children: ReactNode }) {
  return <span className={classes.label}>{children}</span>;
}

interface NoticeProps {
  tone: Tone;
  title?: string;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone, title, action, children }: NoticeProps) {
  const Icon = tone === 'bad' || tone === 'warn' ? IconAlertTriangle : IconInfoCircle;
  return (
    <div className={classes.notice} data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon size={16} aria-hidden />
      <div>
        {title && <strong>{title} </strong>}
        {children}
      </div>
      {action}
    </div>
  );
}
