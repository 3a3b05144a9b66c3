import { TextInput, type TextInputProps } from '@mantine/core';
import { refuseField } from './use-form.ts';

export function requireSamePassword(password: string, repeated: string): void {
  if (password !== repeated) throw refuseField('repeated', 'does not match the new password');
}

export function NewPasswordFields({
  password,
  repeated,
}: Record<'password' | 'repeated', TextInputProps>) {
  return (
    <>
      <TextInput
        label="New password"
        description="At least 12 characters."
        type="password"
        autoComplete="new-password"
        {...password}
      />
      <TextInput
        label="Repeat the password"
        type="password"
        autoComplete="new-password"
        {...repeated}
      />
    </>
  );
}
