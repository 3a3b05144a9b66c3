import { Box, Burger } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { type Liveness, useLiveUpdates } from '../api/live.ts';
import { useOutage } from '../api/outage.ts';
import { formatTime } from '../lib/time.ts';
import { Brand } from '../ui/brand.tsx';
import { OutageNotice } from '../ui/outage-notice.tsx';
import { Dot, Notice, type Tone } from '../ui/status.tsx';
import { AccountMenu } from './account-menu.tsx';
import { Navigation } from './navigation.tsx';
import classes from './shell.module.css';

const livenessLooks: Record<Liveness['state'], { label: string; tone: Tone }> = {
  live: { label: 'Live', tone: 'good' },
  connecting: { label: 'Connecting', tone: 'neutral' },
  stale: { label: 'Stale', tone: 'warn' },
};

export function Shell({ children }: { children: ReactNode }) {
  const liveness = useLiveUpdates();
  const outage = useOutage();
  const [isMenuOpen, setIsMenuOpen] = useState(false);
  const { label, tone } = livenessLooks[outage ? 'stale' : liveness.state];

  return (
    <div className={classes.shell}>
      <header className={classes.sidebar} data-open={isMenuOpen}>
        <a className={classes.skip} href="#content">
          Skip to content
        </a>
        <div className={classes.top}>
          <Brand />
          <span className={classes.liveness}>
            <Dot tone={tone} />
            {label}
          </span>
          <Burger
            hiddenFrom="sm"
            size="sm"
            aria-label="Menu"
            aria-expanded={isMenuOpen}
            opened={isMenuOpen}
            onClick={() => setIsMenuOpen(!isMenuOpen)}
          />
        </div>
        <div className={classes.menu}>
          <Navigation onNavigate={() => setIsMenuOpen(false)} />
          <AccountMenu />
        </div>
      </header>
      <main id="content" tabIndex={-1} className={classes.main}>
        {outage && (
          <Box className={classes.stale}>
            <OutageNotice outage={outage} />
          </Box>
        )}
        {!outage && liveness.state === 'stale' && (
          <Box className={classes.stale}>
            <Notice tone="warn" title="This page is stale.">
              It has had no update since {formatTime(liveness.sinceMs, 'exact')}, and catches up by
              itself when the server answers again.
            </Notice>
          </Box>
        )}
        {children}
      </main>
    </div>
  );
}
