import { Group } from '@mantine/core';
import { useEffect } from 'react';
import { API_PREFIX } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { suggestId } from '../../lib/format.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { Brand } from '../../ui/brand.tsx';
import { ButtonLink } from '../../ui/buttons.tsx';
import { SearchFilter } from '../../ui/filters.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Loaded, NoMatches } from '../../ui/states.tsx';
import { Fields } from './fields.tsx';
import { groupOperations, type OpenApiDocument } from './openapi.ts';
import { OperationRow } from './operation.tsx';
import classes from './reference.module.css';

function Reference({ document }: { document: OpenApiDocument }) {
  const [{ search }, update] = useUrlState();
  const groups = groupOperations(document, search);

  // The browser looked for the linked operation before it was on the page.
  useEffect(() => {
    window.document.getElementById(location.hash.slice(1))?.scrollIntoView();
  }, []);

  return (
    <div className={classes.layout}>
      <nav className={classes.index} aria-label="Topics">
        <SearchFilter name="search" label="Search operations" width="100%" />
        {groups.map(([tag, operations]) => (
          <a key={tag} className={classes.topic} href={`#${suggestId(tag)}`}>
            {tag} <span>{operations.length}</span>
          </a>
        ))}
        <a className={classes.topic} href="#errors">
          Errors
        </a>
      </nav>
      <Page
        title="API reference"
        description={
          <>
            Paths start at <code>{API_PREFIX}</code>. Send an API token as{' '}
            <code>Authorization: Bearer</code>. {document.info.description} Tools can read{' '}
            <a href={`${API_PREFIX}/openapi.json`}>the OpenAPI document</a>.
          </>
        }
      >
        {groups.length === 0 && (
          <Panel>
            <NoMatches things="operations" onClear={() => update({ search: '' })} />
          </Panel>
        )}
        {groups.map(([tag, operations]) => (
          <div key={tag} id={suggestId(tag)}>
            <Panel title={tag} flush>
              {operations.map((operation) => (
                <OperationRow
                  key={operation.operationId}
                  document={document}
                  operation={operation}
                />
              ))}
            </Panel>
          </div>
        ))}
        <div id="errors">
          <Panel
            title="Errors"
            description="Every refusal or failure has this body, as application/problem+json."
          >
            <Fields document={document} schema={{ $ref: '#/components/schemas/Problem' }} />
          </Panel>
        </div>
      </Page>
    </div>
  );
}

export default function ReferencePage() {
  const source = useApi('/openapi.json', {});
  return (
    <>
      <Group component="header" className={classes.header} justify="space-between">
        <Brand />
        <ButtonLink to="/" size="xs">
          Open the dashboard
        </ButtonLink>
      </Group>
      <main className={classes.main}>
        <Loaded source={source}>
          {(document) => <Reference document={document as OpenApiDocument} />}
        </Loaded>
      </main>
    </>
  );
}
