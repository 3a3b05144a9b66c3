import type { Schemas } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { countryName } from '../../lib/countries.ts';
import { plural } from '../../lib/format.ts';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Muted } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { DetailsDialog, TermsDialog } from './details-dialogs.tsx';

type Profile = Schemas['BillingProfile'];

const notSet = <Muted>Not set</Muted>;

export function DetailsPanel({ profile, tenantName }: { profile: Profile; tenantName: string }) {
  const { legalName, address, country, vatId, email } = profile;
  const edit = (
    <DialogButton
      size="xs"
      dialog={(close) => (
        <DetailsDialog profile={profile} tenantName={tenantName} onClose={close} />
      )}
    >
      Edit details
    </DialogButton>
  );
  return (
    <Panel title="Invoiced to" actions={edit}>
      <Facts
        facts={{
          Name: legalName ?? tenantName,
          Address: address ? <span style={{ whiteSpace: 'pre-line' }}>{address}</span> : notSet,
          Country: country ? countryName(country) : notSet,
          'VAT id': vatId ?? notSet,
          Email: email ?? notSet,
        }}
      />
    </Panel>
  );
}

export function TermsPanel({ profile }: { profile: Profile }) {
  const mayChange = useSession().may('invoices.manage');
  const days = profile.paymentTermsDays ?? profile.companyPaymentTermsDays;
  const edit = (
    <DialogButton size="xs" dialog={(close) => <TermsDialog profile={profile} onClose={close} />}>
      Edit terms
    </DialogButton>
  );
  return (
    <Panel
      title="Tax and payment terms"
      description={!mayChange && 'The manufacturer sets these.'}
      actions={mayChange && edit}
    >
      <Facts
        facts={{
          Currency: profile.currency,
          Tax: `${profile.taxPercent}%`,
          'Tax note': profile.taxNote ?? undefined,
          Payment: days === 0 ? 'Due on the day of issue' : `Due within ${plural(days, 'day')}`,
        }}
      />
    </Panel>
  );
}
