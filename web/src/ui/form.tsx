import { Stack } from '@mantine/core';
import { type ReactNode, useEffect, useRef } from 'react';
import { Notice } from './status.tsx';
import type { Submission } from './use-form.ts';

interface FormFrameProps {
  form: Submission;
  buttons: ReactNode;
  children?: ReactNode;
}

export function FormFrame({ form, buttons, children }: FormFrameProps) {
  const element = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (form.error) element.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }, [form.error]);

  return (
    <form
      ref={element}
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        if (!form.isPending) form.submit();
      }}
    >
      <Stack gap="sm">
        {children}
        {form.generalError && <Notice tone="bad">{form.generalError}</Notice>}
        {buttons}
      </Stack>
    </form>
  );
}
