import { Button, Menu } from '@mantine/core';
import { IconChevronDown } from '@tabler/icons-react';
import { useState } from 'react';
import { Confirm } from '../../ui/dialogs.tsx';
import {
  checkAttestation,
  waiveMismatches,
  WHAT_A_WAIVER_DOES,
} from '../../ui/domain/attestation.tsx';
import type { CareTarget } from './connection-dialogs.tsx';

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
  const [chosen, choose] = useState<Action>();

  async function act({ apply }: Action): Promise<string> {
    const outcome = await apply(devices);
    onDone?.();
    return outcome;
  }

  return (
    <>
      <Menu withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <Button size="xs" rightSection={<IconChevronDown size={14} aria-hidden />}>
            Attestation
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {actions.map((action) => (
            <Menu.Item key={action.label} onClick={() => choose(action)}>
              {action.label}
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      {chosen && (
        <Confirm
          title={chosen.question(name)}
          confirmLabel={chosen.label}
          danger={chosen.danger}
          action={() => act(chosen)}
          onClose={() => choose(undefined)}
        >
          {chosen.consequence}
        </Confirm>
      )}
    </>
  );
}
