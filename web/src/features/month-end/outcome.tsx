import { Button } from '@mantine/core';
import { plural } from '../../lib/format.ts';
import { Table } from '../../ui/data-table.tsx';
import { TenantName } from '../../ui/domain/names.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Notice } from '../../ui/status.tsx';

export interface Outcome {
  month: string;
  finalised: unknown[];
  skipped: { tenant: string; reason: string }[];
}

/** What came of finalising a whole month. It stays up, because a skipped tenant needs work. */
export function ClosingOutcome({ outcome, onClose }: { outcome: Outcome; onClose: () => void }) {
  const { finalised, skipped } = outcome;
  const dismiss = (
    <Button size="compact-xs" onClick={onClose}>
      Dismiss
    </Button>
  );

  return (
    <>
      <Notice
        tone={skipped.length > 0 ? 'warn' : 'good'}
        title={`Finalised ${plural(finalised.length, 'draft')}.`}
        action={dismiss}
      >
        {skipped.length > 0 ? `Skipped ${plural(skipped.length, 'tenant')}.` : 'None was skipped.'}
      </Notice>
      {skipped.length > 0 && (
        <Panel title="Skipped" flush>
          <Table
            label="Skipped tenants"
            rows={skipped}
            rowKey={({ tenant }) => tenant}
            columns={[
              { header: 'Tenant', width: '25%', cell: ({ tenant }) => <TenantName id={tenant} /> },
              { header: 'Reason', wraps: true, cell: ({ reason }) => reason },
            ]}
          />
        </Panel>
      )}
    </>
  );
}
