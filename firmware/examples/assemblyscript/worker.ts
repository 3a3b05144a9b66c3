// The child of supervisor.ts. It divides by what it is given, even by zero.
import { endOfBlock } from 'sublet';

export function run(): void {
  const number = endOfBlock(4);
  store<i32>(number, 600 / load<i32>(number));
}
