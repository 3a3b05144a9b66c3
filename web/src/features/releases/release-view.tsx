import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { plural } from '../../lib/format.ts';
import { ExportButton } from '../../ui/buttons.tsx';
import { ConfirmButton } from '../../ui/dialogs.tsx';
import { releaseName, versionOf } from '../../ui/domain/release-names.tsx';
import { Bytes, Count, Time } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Columns } from '../../ui/panel.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { Label, Notice, Status } from '../../ui/status.tsx';
import { type Release, trustsKeyInUse } from './release.ts';
import { FactsPanel, ProgramsPanel } from './release-panels.tsx';

function WithdrawalButton({ release }: { release: Release }) {
  const isWithdrawn = release.withdrawnAt !== null;
  const label = isWithdrawn ? 'Restore' : 'Withdraw';

  async function change(): Promise<string> {
    const path = isWithdrawn ? '/releases/{id}/restore' : '/releases/{id}/withdraw';
    await unwrap(api.POST(path, { params: { path: { id: release.id } } }));
    return `${isWithdrawn ? 'Restored' : 'Withdrew'} ${releaseName(release)}.`;
  }

  const consequence = isWithdrawn
    ? 'Rollouts can use it again.'
    : 'Its unfinished rollouts are aborted, and no new one can use it. ' +
      `It stays on the ${plural(release.deviceCount, 'device')} running it now.`;
  return (
    // The key closes an open dialog if someone else acts first, so it never turns into its opposite.
    <ConfirmButton
      key={label}
      label={label}
      title={`${label} ${releaseName(release)}?`}
      confirmLabel={label}
      danger={!isWithdrawn}
      action={change}
    >
      {consequence}
    </ConfirmButton>
  );
}

function DownloadButton({ release: { id, project, version, chip } }: { release: Release }) {
  const params = { path: { id } };
  return (
    <ExportButton
      label="Download"
      fileName={`${project}-${version}-${chip}.release`}
      fetchFile={() => unwrap(api.GET('/releases/{id}/file', { params, parseAs: 'blob' }))}
    />
  );
}

interface ReleaseViewProps {
  release: Release;
  /** What other features can do with it. */
  action?: ReactNode;
  /** Other features' panels. */
  children?: ReactNode;
}

export function ReleaseView({ release, action, children }: ReleaseViewProps) {
  const mayChange = useSession().may('fleet.write');
  const { programs, withdrawnAt } = release;
  const flashBytes = programs.reduce((total, program) => total + program.flashBytes, 0);

  return (
    <Page
      title={versionOf(release)}
      parent={{ label: 'Releases', to: '/releases' }}
      description={release.notes}
      badges={
        <>
          <Label>{release.chip}</Label>
          {withdrawnAt && <Status tone="neutral">Withdrawn</Status>}
        </>
      }
      actions={
        <>
          {mayChange && <DownloadButton release={release} />}
          {mayChange && <WithdrawalButton release={release} />}
          {action}
        </>
      }
    >
      {withdrawnAt && (
        <Notice tone="neutral">
          Withdrawn on <Time at={withdrawnAt} />. No new rollout can use it.
        </Notice>
      )}
      {!trustsKeyInUse(release) && (
        <Notice tone="warn" title="This image trusts no key that is in use.">
          A device that takes it could never be updated over the air again.
        </Notice>
      )}
      <Stats>
        <Stat label="Devices" value={<Count value={release.deviceCount} />} note="Run it now" />
        <Stat label="Size" value={<Bytes value={release.size} />} note="What a device downloads" />
        <Stat
          label="Programs' flash"
          value={<Bytes value={flashBytes} />}
          note={plural(programs.length, 'program')}
        />
      </Stats>
      <Columns
        main={
          <>
            {children}
            <ProgramsPanel release={release} />
          </>
        }
        side={<FactsPanel release={release} />}
      />
    </Page>
  );
}
