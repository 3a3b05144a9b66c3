import { Stack, Text } from '@mantine/core';
import { BEYOND_RECEIPTS, REASON_IN_WORDS, shareInWords } from '@sublet/schemas/proof-words';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { ExportButton } from '../../ui/buttons.tsx';
import { CodeBlock } from '../../ui/code-block.tsx';
import { Count, Muted } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { Facts, Panel, PanelRow } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Label, Notice } from '../../ui/status.tsx';
import { InvoiceLink } from './invoice-state.tsx';
import classes from './invoice.module.css';

type Invoice = Schemas['Invoice'];
type Proof = Schemas['Proof'];

const fileNameOf = (number: string) => `${number}.evidence.json`;

function Failures({ proof: { failures, failureCount } }: { proof: Proof }) {
  const unlisted = failureCount - failures.length;
  return (
    <Notice tone="bad" title="This invoice fails its checks.">
      Do not rely on the figures below.
      <ul className={classes.failures}>
        {failures.map(({ item, message }, index) => (
          <li key={index}>
            <b>{item}</b>: {message}
          </li>
        ))}
        {unlisted > 0 && <li>and {formatCount(unlisted)} more</li>}
      </ul>
    </Notice>
  );
}

function Share({ proof }: { proof: Proof }) {
  const { ticks, amounts, currency } = proof;
  const part = (name: 'proven' | 'unproven') => (
    <>
      <Muted>
        <Count value={ticks[name]} /> ticks ·{' '}
      </Muted>
      <Money amount={amounts[name]} currency={currency} />
    </>
  );
  return (
    <>
      <Text fw={600}>{shareInWords(proof)}</Text>
      <Facts
        facts={{
          Proven: part('proven'),
          Unproven: part('unproven'),
          'Other charges': <Money amount={amounts.other} currency={currency} />,
        }}
      />
      <Text size="xs" c="dimmed">
        {['Amounts are before tax.', BEYOND_RECEIPTS, ...proof.remarks].join(' ')}
      </Text>
    </>
  );
}

function Reason({ reason, ticks, deviceCount, devices }: Proof['unproven'][number]) {
  const others = deviceCount - devices.length;
  return (
    <PanelRow>
      <Label>Unproven</Label> {REASON_IN_WORDS[reason]}: {plural(ticks, 'tick')}
      {deviceCount > 0 && (
        <Text size="xs" c="dimmed" mt={4}>
          On {devices.map(({ device }) => device).join(', ')}
          {others > 0 && ` and ${formatCount(others)} more`}
        </Text>
      )}
    </PanelRow>
  );
}

function HowToCheck({ proof }: { proof: Proof }) {
  return (
    <Stack gap={6}>
      <Text size="sm">Check the file on any machine, offline:</Text>
      <CodeBlock label="the command">{`sublet verify ${fileNameOf(proof.number)}`}</CodeBlock>
      <Text size="sm" mt={6}>
        The authority's fingerprint. Keep it, and give it with <code>--authority</code> for later
        invoices:
      </Text>
      <CodeBlock label="the fingerprint">{proof.authority}</CodeBlock>
    </Stack>
  );
}

function ProofPanel({ invoice: { id, number } }: { invoice: Invoice }) {
  const source = useApi('/invoices/{id}/proof', { path: { id } });
  const fetchFile = () =>
    unwrap(api.GET('/invoices/{id}/evidence', { params: { path: { id } }, parseAs: 'blob' }));

  return (
    <Panel
      title="Evidence"
      description="Devices sign receipts for the ticks that they run."
      flush
      actions={
        <ExportButton
          label="Download evidence"
          fileName={fileNameOf(number)}
          fetchFile={fetchFile}
        />
      }
    >
      <Loaded source={source} lines={3}>
        {(proof) => (
          <>
            <PanelRow>
              <Stack gap="xs">
                {proof.failureCount > 0 && <Failures proof={proof} />}
                <Share proof={proof} />
              </Stack>
            </PanelRow>
            {proof.unproven.map((part) => (
              <Reason key={part.reason} {...part} />
            ))}
            <PanelRow>
              <HowToCheck proof={proof} />
            </PanelRow>
          </>
        )}
      </Loaded>
    </Panel>
  );
}

export function EvidencePanel({ invoice }: { invoice: Invoice }) {
  // The key keeps one invoice's proof from staying up while the next one's loads.
  if (!invoice.credits) return <ProofPanel key={invoice.id} invoice={invoice} />;
  return (
    <Panel title="Evidence">
      This credit note bills no ticks. The evidence is with{' '}
      <InvoiceLink invoice={invoice.credits} />.
    </Panel>
  );
}
