import { Radio, Stack } from '@mantine/core';
import { useSession } from '../../api/session.ts';
import { type Role, roles } from '../../lib/roles.ts';
import { TenantSelect } from '../../ui/domain/pickers.tsx';
import { TenantName } from '../../ui/domain/names.tsx';
import { Muted } from '../../ui/figures.tsx';
import type { Field } from '../../ui/use-form.ts';

export function roleAndTenant({ role, tenant }: { role: Role; tenant: string }) {
  return { role, tenant: role === 'tenant' && tenant ? tenant : null };
}

/** A role, and its tenant if it needs one. Nobody is offered more than they hold. */
export function RoleFields({ role, tenant }: { role: Field<Role>; tenant: Field<string> }) {
  const session = useSession();
  return (
    <>
      <Radio.Group label="Role" {...role}>
        <Stack gap="xs" my={6}>
          {roles[session.role].covers.map((value) => (
            <Radio
              key={value}
              value={value}
              label={roles[value].label}
              description={roles[value].summary}
            />
          ))}
        </Stack>
      </Radio.Group>
      {role.value === 'tenant' && !session.tenant && <TenantSelect {...tenant} />}
    </>
  );
}

export function RoleName({ role, tenant }: { role: Role; tenant: string | null }) {
  if (tenant === null) return roles[role].label;
  return (
    <>
      {roles[role].label} <Muted>·</Muted> <TenantName id={tenant} />
    </>
  );
}
