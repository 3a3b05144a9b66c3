import { Confirm } from '../../ui/dialogs.tsx';
import {
  checkAttestation,
  waiveMismatches,
  WHAT_A_WAIVER_DOES,
} from '../../ui/domain/attestation.tsx';
import type { CareTarget } from './connection-dialogs.tsx';
import { DialogMenu } from './dialog-menu.tsx';

const actions = [
  {
    label: 'Check now',
    question: (name: string) => `Challenge ${name} to attest?`,
    consequence: 'A device that is asleep or offline answers when it next connects.',
    danger: false,
    apply: checkAttestation,
  },
  {
    label: 'Waive mismatches',
    question: (name: string) => `Waive the mismatches among ${name}?`,
    consequence: WHAT_A_WAIVER_DOES,
    danger: true,
    apply: waiveMismatches,
  },
];
type Action = (typeof actions)[number];

export function AttestationMenu({ devices, name, onDone }: CareTarget) {
  async function act({ apply }: Action): Promise<string> {
    const outcome = await apply(devices);
    onDone?.();
    return outcome;
  }

  const items = actions.map((action) => ({
    label: action.label,
    dialog: (close: () => void) => (
      <Confirm
        title={action.question(name)}
        confirmLabel={action.label}
        danger={action.danger}
        action={() => act(action)}
        onClose={close}
      >
        {action.consequence}
      </Confirm>
    ),
  }));
  return <DialogMenu label="Attestation" items={items} />;
}
