import { IconLock, IconMapOff } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { hasStatus } from '../api/client.ts';
import { ButtonLink } from './buttons.tsx';
import { Page } from './page.tsx';
import { Panel } from './panel.tsx';
import { Empty, Loaded, type Source } from './states.tsx';

const homeLink = <ButtonLink to="/">Go to the overview</ButtonLink>;

export function NotFound({ detail }: { detail?: string }) {
  return (
    <Page title="Not found">
      <Panel>
        <Empty icon={IconMapOff} title="There is nothing at this address" action={homeLink}>
          {detail ?? 'The link may be mistyped or out of date.'}
        </Empty>
      </Panel>
    </Page>
  );
}

export function NotAllowed() {
  return (
    <Page title="Not allowed">
      <Panel>
        <Empty icon={IconLock} title="Your role cannot open this page" action={homeLink}>
          If you need it, ask whoever invited you to change your role.
        </Empty>
      </Panel>
    </Page>
  );
}

/** For the object that a page is about: an unknown or malformed id is a missing page. */
export function Found<Data>({
  source,
  children,
}: {
  source: Source<Data>;
  children: (data: Data) => ReactNode;
}) {
  if (hasStatus(source.error, 404) || hasStatus(source.error, 422)) {
    return <NotFound detail={source.error?.message} />;
  }
  return (
    <Loaded source={source} lines={8}>
      {children}
    </Loaded>
  );
}
