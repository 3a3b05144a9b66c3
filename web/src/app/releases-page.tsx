import { useSession } from '../api/session.ts';
import { KeysPanel } from '../features/releases/keys-panel.tsx';
import { ReleasesPanel } from '../features/releases/releases-panel.tsx';
import { UploadDialog } from '../features/releases/upload-dialog.tsx';
import { VersionsPanel } from '../features/releases/versions-panel.tsx';
import { RollOutRelease } from '../features/rollouts/release-rollouts.tsx';
import { DialogButton } from '../ui/dialogs.tsx';
import { Page } from '../ui/page.tsx';

export default function ReleasesPage() {
  const upload = useSession().may('fleet.write') && (
    <DialogButton variant="filled" dialog={(close) => <UploadDialog onClose={close} />}>
      Upload a release
    </DialogButton>
  );
  return (
    <Page title="Releases" description="Signed firmware images for updates." actions={upload}>
      <ReleasesPanel action={(release) => <RollOutRelease release={release} size="compact-xs" />} />
      <VersionsPanel />
      <KeysPanel />
    </Page>
  );
}
