import { useParams } from '@tanstack/react-router';
import TenantView from './tenant-view.tsx';

export default function TenantPage() {
  const { id } = useParams({ from: '/shell/tenants/$id' });
  return <TenantView id={id} />;
}
