import { Group, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { useNavigate } from '@tanstack/react-router';
import { useState } from 'react';
import { API_PREFIX } from '../../api/client.ts';
import { sentenceCase } from '../../lib/format.ts';
import { CodeBlock } from '../../ui/code-block.tsx';
import { Muted } from '../../ui/figures.tsx';
import { Label, Status, type Tone } from '../../ui/status.tsx';
import { curlExample } from './curl.ts';
import { ContentFields, Fields, Prose } from './fields.tsx';
import type { OpenApiDocument, Operation, Parameter, Schema } from './openapi.ts';
import classes from './reference.module.css';

interface OperationProps {
  document: OpenApiDocument;
  operation: Operation;
}

const methodTones: Record<string, Tone> = { GET: 'calm', POST: 'good', DELETE: 'bad' };

function asSchema(parameters: Parameter[]): Schema {
  return {
    properties: Object.fromEntries(
      parameters.map(({ name, schema, description }) => [name, { description, ...schema }]),
    ),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  };
}

function Details({ document, operation }: OperationProps) {
  const { description, parameters = [], requestBody, responses } = operation;
  const answers = Object.entries(responses).filter(([status]) => status !== 'default');

  return (
    <Stack p="md" pt="xs">
      {description && (
        <Text size="sm">
          <Prose text={description} />
        </Text>
      )}
      <Group gap={6}>
        <Muted>Who may call it:</Muted>
        {(operation['x-roles'] ?? ['anyone']).map((role) => (
          <Label key={role}>{sentenceCase(role)}</Label>
        ))}
      </Group>
      <CodeBlock label="example">
        {curlExample(document, operation, location.origin + API_PREFIX)}
      </CodeBlock>
      <SimpleGrid cols={{ base: 1, md: 2 }} spacing="xl">
        <Stack gap={6}>
          {['path', 'query'].map((place) => {
            const here = parameters.filter((parameter) => parameter.in === place);
            return (
              here.length > 0 && (
                <div key={place}>
                  <Title order={3}>In the {place}</Title>
                  <Fields document={document} schema={asSchema(here)} isRequest />
                </div>
              )
            );
          })}
          {requestBody && (
            <div>
              <Title order={3}>Body</Title>
              <ContentFields document={document} content={requestBody.content} isRequest />
            </div>
          )}
          {parameters.length === 0 && !requestBody && <Muted>No parameters and no body.</Muted>}
        </Stack>
        <Stack gap={6}>
          {answers.map(([status, answer]) => (
            <div key={status}>
              <Title order={3}>
                Answer: {status} {answer.description}
              </Title>
              <ContentFields document={document} content={answer.content} />
            </div>
          ))}
        </Stack>
      </SimpleGrid>
    </Stack>
  );
}

export function OperationRow({ document, operation }: OperationProps) {
  const { operationId, method, path, summary } = operation;
  const [isLinked] = useState(location.hash === `#${operationId}`);
  const [isOpen, setIsOpen] = useState(isLinked);
  const navigate = useNavigate();

  function linkHere(): void {
    const inPlace = { replace: true, resetScroll: false, hashScrollIntoView: false };
    void navigate({ to: '/reference', search: true, hash: operationId, ...inPlace });
  }

  return (
    <details
      id={operationId}
      className={classes.operation}
      open={isLinked}
      onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}
    >
      <summary onClick={linkHere}>
        <span className={classes.method}>
          <Status tone={methodTones[method] ?? 'warn'}>{method}</Status>
        </span>
        <code>{path}</code>
        <Muted>{summary}</Muted>
      </summary>
      {isOpen && <Details document={document} operation={operation} />}
    </details>
  );
}
