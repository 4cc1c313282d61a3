import { go } from './projects/go.ts';
import { testIn } from './shop.ts';
import { expectTeamwork } from './teamwork.ts';

const test = testIn(go);

for (const network of [true, false]) {
  test(`good work lands and a fault is held, with the network ${network ? 'on' : 'off'}`, ({ user }) =>
    expectTeamwork(user, network));
}
