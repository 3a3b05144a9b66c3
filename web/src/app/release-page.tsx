import { useParams } from '@tanstack/react-router';
import { useApi } from '../api/queries.ts';
import { ReleaseView } from '../features/releases/release-view.tsx';
import { ReleaseRolloutsPanel, RollOutRelease } from '../features/rollouts/release-rollouts.tsx';
import { Found } from '../ui/dead-ends.tsx';

export default function ReleasePage() {
  const { id } = useParams({ from: '/shell/releases/$id' });
  const source = useApi('/releases/{id}', { path: { id } });
  return (
    <Found source={source}>
      {(release) => (
        <ReleaseView
          release={release}
          action={<RollOutRelease release={release} variant="filled" />}
        >
          <ReleaseRolloutsPanel release={release} />
        </ReleaseView>
      )}
    </Found>
  );
}
