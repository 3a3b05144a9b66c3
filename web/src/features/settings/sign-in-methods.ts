import type { Schemas } from '../../api/client.ts';

const names = { password: 'Password', single_sign_on: 'Single sign-on' };

export function nameSignInMethods(methods: Schemas['User']['signsInWith']): string | undefined {
  return methods.length === 0 ? undefined : methods.map((method) => names[method]).join(', ');
}
