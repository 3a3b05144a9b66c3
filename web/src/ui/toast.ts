import { notifications } from '@mantine/notifications';

const closeButtonProps = { 'aria-label': 'Dismiss' };

export function toast(message: string): void {
  notifications.show({ message, role: 'status', withBorder: true, closeButtonProps });
}

export function toastFailure({ message }: Error): void {
  notifications.show({
    message,
    color: 'danger',
    autoClose: false,
    withBorder: true,
    closeButtonProps,
  });
}
