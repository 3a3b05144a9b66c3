import { Button } from '@mantine/core';
import { IconCpu, IconPlus, IconUpload } from '@tabler/icons-react';
import { api, unwrap } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { ExportButton } from '../../ui/buttons.tsx';
import { BulkBar, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, NoMatches } from '../../ui/states.tsx';
import { useSelection } from '../../ui/use-selection.ts';
import { BulkActions } from './bulk-actions.tsx';
import { deviceColumns } from './device-columns.tsx';
import { DeviceFilters, useDeviceFilter } from './device-filters.tsx';
import { EnrolDialog } from './enrol-dialog.tsx';
import { ImportDialog } from './import-dialog.tsx';

const sortKeys = { id: true, name: true, lastSeen: true, enrolled: true };

const adding = (
  <>
    <DialogButton
      leftSection={<IconUpload size={16} />}
      dialog={(close) => <ImportDialog onClose={close} />}
    >
      Import CSV
    </DialogButton>
    <DialogButton
      variant="filled"
      leftSection={<IconPlus size={16} />}
      dialog={(close) => <EnrolDialog onClose={close} />}
    >
      Enrol device
    </DialogButton>
  </>
);

export default function DevicesPage() {
  const mayChange = useSession().may('fleet.write');
  const [url, update] = useUrlState();
  const filter = useDeviceFilter();
  const selection = useSelection(filter.query);

  const sort = keyOf(sortKeys, url.sort) ?? 'id';
  const order = url.order === 'desc' ? 'desc' : 'asc';
  const query = { ...filter.query, sort, order } as const;
  const devices = usePagedList('/devices', { query });
  const total = devices.answer?.total;
  const count = selection.isEverything ? (total ?? 0) : selection.keys.size;

  return (
    <Page
      title="Devices"
      description={
        total === undefined
          ? '\u00a0'
          : `${plural(total, 'device')} ${filter.isSet ? 'found' : 'enrolled'}.`
      }
      actions={
        <>
          <ExportButton
            fileName="devices.csv"
            fetchFile={() =>
              unwrap(api.GET('/devices.csv', { params: { query }, parseAs: 'blob' }))
            }
          />
          {mayChange && adding}
        </>
      }
    >
      <DeviceFilters />
      <Panel flush>
        <DataTable
          label="Devices"
          source={devices}
          columns={deviceColumns}
          rowKey={({ id }) => id}
          selection={mayChange && !filter.isArchived ? selection : undefined}
          sorting={{
            key: sort,
            descending: order === 'desc',
            onChange: (key, descending) => update({ sort: key, order: descending ? 'desc' : '' }),
          }}
          empty={
            filter.isSet ? (
              <NoMatches things="devices" onClear={filter.clear} />
            ) : (
              <Empty icon={IconCpu} title="No devices yet">
                Enrol one by its MAC address, or import a whole batch from a spreadsheet.
              </Empty>
            )
          }
        />
      </Panel>
      <BulkBar count={count} onClear={selection.clear}>
        {total !== undefined && count < total && (
          <Button size="xs" variant="subtle" onClick={selection.selectEverything}>
            Select all {formatCount(total)}
          </Button>
        )}
        <BulkActions
          devices={selection.isEverything ? { filter: filter.body } : { ids: [...selection.keys] }}
          count={count}
          onDone={selection.clear}
        />
      </BulkBar>
    </Page>
  );
}
