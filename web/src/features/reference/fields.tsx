import { Muted } from '../../ui/figures.tsx';
import {
  type Content,
  limitsOf,
  type OpenApiDocument,
  resolve,
  type Schema,
  typeName,
} from './openapi.ts';
import classes from './reference.module.css';

// Ends a schema that contains itself.
const MAX_DEPTH = 6;

interface SchemaProps {
  document: OpenApiDocument;
  schema: Schema;
  /** In a request, required fields are marked. */
  isRequest?: boolean;
  depth?: number;
}

export function Fields({ document, schema, isRequest, depth = 0 }: SchemaProps) {
  const resolved = resolve(document, schema);
  const shapes = resolved.oneOf?.filter((shape) => resolve(document, shape).properties);
  if (shapes?.length) {
    return shapes.map((shape, index) => (
      <div key={index} className={classes.shape}>
        <div className={classes.notes}>{index === 0 ? 'Either' : 'Or'}</div>
        <Fields document={document} schema={shape} isRequest={isRequest} depth={depth} />
      </div>
    ));
  }

  const { properties, required = [] } = resolved.items
    ? resolve(document, resolved.items)
    : resolved;
  if (!properties || depth > MAX_DEPTH) return null;

  return (
    <ul className={classes.fields}>
      {Object.entries(properties).map(([name, reference]) => {
        const field = resolve(document, reference);
        const notes = [field.description, ...limitsOf(field)].join(' ').trim();
        return (
          <li key={name}>
            <code>{name}</code> <Muted>{typeName(document, reference)}</Muted>
            {isRequest && required.includes(name) && (
              <span className={classes.required}>required</span>
            )}
            {!isRequest && !required.includes(name) && <Muted>, optional</Muted>}
            {notes && (
              <div className={classes.notes}>
                <Prose text={notes} />
              </div>
            )}
            <Fields
              document={document}
              schema={reference}
              isRequest={isRequest}
              depth={depth + 1}
            />
          </li>
        );
      })}
    </ul>
  );
}

export function ContentFields({
  content = {},
  ...props
}: Omit<SchemaProps, 'schema'> & { content: Content | undefined }) {
  return Object.entries(content).map(([type, { schema = {} }]) => (
    <div key={type}>
      <div className={classes.notes}>{type}</div>
      <Fields schema={schema} {...props} />
    </div>
  ));
}

/** Descriptions use one piece of Markdown: code between backticks. */
export function Prose({ text }: { text: string }) {
  return text
    .split('`')
    .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}
