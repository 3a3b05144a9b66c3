import { Group } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import type { Column } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { TenantName } from '../../ui/domain/names.tsx';
import { Muted } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { Label, Status } from '../../ui/status.tsx';
import { blockerOf, FinaliseOne } from './finalise-dialogs.tsx';
import { Warnings } from './warnings.tsx';

type Draft = Schemas['Draft'];

function State({ draft }: { draft: Draft }) {
  if (draft.invoice) return <Status tone="good">Finalised</Status>;
  if (blockerOf(draft)) return <Status tone="bad">Blocked</Status>;
  if (draft.warnings.length > 0) return <Status tone="warn">To check</Status>;
  return <Status tone="calm">Ready</Status>;
}

function Actions({ draft, month }: { draft: Draft; month: string }) {
  if (draft.invoice) {
    return (
      <Link to="/invoices/$id" params={{ id: draft.invoice.id }}>
        {draft.invoice.number}
      </Link>
    );
  }
  return (
    <>
      <ButtonLink
        size="compact-xs"
        to="/tenants/$id/bill"
        params={{ id: draft.tenant }}
        search={{ month }}
        aria-label={`Review the draft of ${draft.tenantName}`}
      >
        Review
      </ButtonLink>
      <DialogButton
        size="compact-xs"
        disabledBecause={blockerOf(draft)}
        dialog={(close) => <FinaliseOne draft={draft} month={month} onClose={close} />}
      >
        Finalise
      </DialogButton>
    </>
  );
}

export function draftColumns(month: string): Column<Draft>[] {
  return [
    { header: 'Tenant', cell: ({ tenant }) => <TenantName id={tenant} /> },
    {
      header: 'State',
      cell: (draft) => (
        <Group gap={6} wrap="nowrap">
          <State draft={draft} />
          {draft.hasCorrections && <Label>Corrections</Label>}
        </Group>
      ),
    },
    {
      header: 'Warnings',
      width: '42%',
      cell: ({ tenant, warnings }) =>
        warnings.length > 0 ? <Warnings tenant={tenant} warnings={warnings} /> : <Muted />,
    },
    {
      header: 'Before tax',
      kind: 'figure',
      secondary: true,
      cell: ({ subtotal, currency }) => <Money amount={subtotal} currency={currency} />,
    },
    {
      header: 'Total',
      kind: 'figure',
      cell: ({ total, currency }) => (
        <b>
          <Money amount={total} currency={currency} />
        </b>
      ),
    },
    {
      header: 'Actions',
      kind: 'actions',
      cell: (draft) => <Actions draft={draft} month={month} />,
    },
  ];
}
