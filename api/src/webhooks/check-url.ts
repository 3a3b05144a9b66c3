import { invalidField } from '../platform/http/problem.ts';
import { namesPrivateAddress } from './rules/addresses.ts';

/** Refuses early what could never be sent. A name is judged when it is connected to. */
export function checkUrl(text: string, allowPrivate: boolean, notPublic: string): void {
  const url = new URL(text);
  if (url.username || url.password) {
    throw invalidField('url', 'must not hold a user name or password');
  }
  if (!allowPrivate && namesPrivateAddress(url)) {
    throw invalidField('url', `${url.hostname} ${notPublic}`);
  }
}
