import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Each service has its own `slowness`, so that the three subagents do not move in step. */
export const SERVICES = [
  { name: 'cart', covers: 'quantities, removal and coupons', slowness: 1 },
  { name: 'orders', covers: 'placing an order and each change of status', slowness: 1.7 },
  { name: 'billing', covers: 'tax, rounding and refund limits', slowness: 2.4 },
];
export type Service = (typeof SERVICES)[number];

export const goalOf = ({ name }: Service) => `Write tests for the ${name} service`;
export const testFileOf = ({ name }: Service) => `test/${name}-test.js`;
export const testsOf = ({ name }: Service) =>
  readFileSync(join(import.meta.dirname, 'fixtures', 'tests', `${name}.js`), 'utf8');
