import { Button, Menu } from '@mantine/core';
import { IconChevronDown } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';

interface DialogMenuProps {
  label: string;
  items: { label: string; dialog: (close: () => void) => ReactNode }[];
}

/** A menu in which each item opens a dialog. */
export function DialogMenu({ label, items }: DialogMenuProps) {
  const [chosenLabel, choose] = useState<string>();
  const chosen = items.find((item) => item.label === chosenLabel);
  return (
    <>
      <Menu withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <Button size="xs" rightSection={<IconChevronDown size={14} aria-hidden />}>
            {label}
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {items.map((item) => (
            <Menu.Item key={item.label} onClick={() => choose(item.label)}>
              {item.label}
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      {chosen?.dialog(() => choose(undefined))}
    </>
  );
}
