import { Input, Text } from '@mantine/core';
import { IconFileCode, IconUpload } from '@tabler/icons-react';
import { type DragEvent, useId, useState } from 'react';
import { formatBytes } from '../lib/format.ts';
import classes from './file-field.module.css';
import type { Field } from './use-form.ts';

interface FileFieldProps extends Field<File | null> {
  label: string;
  /** Such as `.wasm`. Any file can still be dropped. */
  extension: string;
}

export function FileField({ label, extension, value: file, error, onChange }: FileFieldProps) {
  const id = useId();
  const [isDragging, setIsDragging] = useState(false);
  const Glyph = file ? IconFileCode : IconUpload;

  function choose(files: FileList | null): void {
    if (files?.[0]) onChange(files[0]);
  }

  function hover(event: DragEvent): void {
    event.preventDefault();
    setIsDragging(true);
  }

  function drop(event: DragEvent): void {
    event.preventDefault();
    setIsDragging(false);
    choose(event.dataTransfer.files);
  }

  return (
    <Input.Wrapper id={id} label={label} error={error}>
      <div
        className={classes.drop}
        data-dragging={isDragging || undefined}
        data-invalid={error ? true : undefined}
        onDragOver={hover}
        onDragLeave={() => setIsDragging(false)}
        onDrop={drop}
      >
        <Glyph size={22} stroke={1.5} color="var(--text-muted)" aria-hidden />
        <Text id={`${id}-choice`} size="sm" fw={500}>
          {file ? file.name : `Drop a ${extension} file here`}
        </Text>
        <Text size="xs" c="dimmed">
          {file ? formatBytes(file.size) : 'or choose one'}
        </Text>
        <input
          id={id}
          type="file"
          title=""
          accept={extension}
          data-autofocus
          aria-invalid={error ? true : undefined}
          aria-describedby={error ? `${id}-error` : `${id}-choice`}
          onChange={({ currentTarget: input }) => {
            choose(input.files);
            // Otherwise the browser ignores the same file being chosen again once it is fixed.
            input.value = '';
          }}
        />
      </div>
    </Input.Wrapper>
  );
}
