import { Link } from '@tanstack/react-router';
import { useApi } from '../../api/queries.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { BanTable } from '../../ui/domain/ban-table.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { Status } from '../../ui/status.tsx';

const BANS_SHOWN = 5;

/** The bans in force in brief, for a home page. */
export function BansPanel() {
  const automatic = useApi('/automatic-bans', { query: { limit: 1 } }).data?.items ?? [];
  return (
    <Panel
      title="Bans"
      flush
      actions={
        <ButtonLink to="/bans" size="xs">
          All bans
        </ButtonLink>
      }
    >
      <BanTable label="Bans in force" query={{ inForce: 'true', limit: BANS_SHOWN }} compact />
      {automatic.length > 0 && (
        <PanelRow>
          <Status tone="bad">Automatic</Status>{' '}
          <Link to="/bans">See the tasks that devices have banned by themselves</Link>
        </PanelRow>
      )}
    </Panel>
  );
}
