import { Link } from '@tanstack/react-router';
import { useTenants, useTiers } from '../../api/directory.ts';
import { useSession } from '../../api/session.ts';
import { Label, Swatch } from '../status.tsx';
import classes from './names.module.css';

export function TenantName({ id }: { id: string }) {
  const tenants = useTenants();
  return (
    <Link to="/tenants/$id" params={{ id }} className={classes.tenant} title={tenants.nameOf(id)}>
      <Swatch colour={tenants.colourOf(id)} />
      {tenants.nameOf(id)}
    </Link>
  );
}

export function TaskName({ id }: { id: string }) {
  return (
    <Link to="/tasks/$id" params={{ id }} className={classes.name}>
      {id}
    </Link>
  );
}

/** Plain text for a tenant, who cannot open a device. */
export function DeviceName({ id }: { id: string }) {
  if (!useSession().may('fleet.read')) return id;
  return (
    <Link to="/devices/$id" params={{ id }} className={classes.name}>
      {id}
    </Link>
  );
}

export function TierName({ id }: { id: string }) {
  return <Label>{useTiers().nameOf(id)}</Label>;
}
