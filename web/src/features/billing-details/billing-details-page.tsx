import { TenantSubpage } from '../../ui/domain/tenant-subpage.tsx';
import { Page } from '../../ui/page.tsx';
import { BillingDetails } from './billing-details.tsx';

export default function BillingDetailsPage() {
  return (
    <TenantSubpage>
      {({ tenant, parent }) => (
        <Page title="Billing details" parent={parent} description="What the next invoice will say.">
          <BillingDetails tenant={tenant} />
        </Page>
      )}
    </TenantSubpage>
  );
}
