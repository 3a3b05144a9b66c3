import type { Schemas } from '../../api/client.ts';
import { neutralColours } from '../../lib/colours.ts';
import type { ChosenRange } from '../../lib/use-range.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { ChartPanel } from '../../ui/chart/chart-panel.tsx';
import { countUnit } from '../../ui/chart/model.ts';
import { useUsage } from '../../ui/domain/use-usage.ts';
import type { Source } from '../../ui/states.tsx';

interface DeviceChartsProps {
  device: string;
  range: ChosenRange;
  activity: Source<Schemas['Activity']>;
}

export function DeviceCharts({ device, range, activity }: DeviceChartsProps) {
  const usage = useUsage({ ...range.query, device, groupBy: 'tenant' });
  const axis = activity.data;
  // After a change of range, one answer arrives before the other.
  const isSameRange = axis?.from === usage.data?.usage.from && axis?.to === usage.data?.usage.to;

  const split =
    axis && usage.data && isSameRange
      ? {
          axis,
          series: [
            ...usage.data.series,
            {
              key: ':idle',
              label: 'Idle',
              colour: neutralColours.idle,
              points: axis.idleMs.points,
            },
            {
              key: ':asleep',
              label: 'Asleep',
              colour: neutralColours.asleep,
              points: axis.sleepMs.points,
            },
          ],
        }
      : undefined;
  const wakes = axis && {
    axis,
    series: [
      {
        key: 'wakes',
        label: 'Wake cycles',
        colour: neutralColours.others,
        points: axis.wakeCycles.points,
      },
    ],
  };

  return (
    <>
      <ChartPanel
        title="CPU time"
        name="view"
        source={{
          data: split,
          error: usage.error ?? activity.error,
          refetch: () => [usage.refetch(), activity.refetch()],
        }}
        actions={
          <ButtonLink size="xs" to="/usage" search={{ ...range.search, device, groupBy: 'task' }}>
            Explore
          </ButtonLink>
        }
      />
      {axis && axis.wakeCycles.total !== '0' && (
        <ChartPanel
          title="Wakes from deep sleep"
          name="wakes"
          unit={countUnit}
          height={130}
          source={{ data: wakes, error: null, refetch: activity.refetch }}
        />
      )}
    </>
  );
}
