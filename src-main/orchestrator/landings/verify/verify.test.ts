import { expect, test } from 'vitest';
import { delegates, harness, writes } from '../../testing/harness';

/** A download fails as it does with the network off, once the project has this file. */
const fetching = (path) => `if [ -e ${path} ]; then echo 'dial tcp: network is unreachable'; false; fi`;

test.each([
  ['go.mod', 0, { outcome: 'could_not_run', cause: 'sandbox' }],
  ['main.go', 1, { outcome: 'failed' }],
])(
  'with the network off, a failed download after a change to %s goes back %i times',
  async (path, verify, verification) => {
    const h = await harness(
      { main: [delegates([{ goal: 'a' }]), 'done'], a: [writes(path, ''), 'ok'] },
      { settings: { sandbox: { network: false }, landing: { verifyCommand: fetching(path) } } },
    );
    await h.turn();
    expect(h.run('a')).toMatchObject({ returned: { verify }, landing: { state: 'verify_failed', verification } });
  },
);

test("a pass that is owed to the user's build output holds the work, until the command builds", async () => {
  const files = { '.gitignore': 'dist\n', 'lib/package.json': '{"main":"dist/index.js"}', 'lib/index.js': 'old' };
  const h = await harness(
    { main: [delegates([{ goal: 'a' }]), 'done'], a: [writes('lib/index.js', 'new'), 'ok'] },
    { files, settings: { landing: { verifyCommand: 'cat lib/dist/index.js', whenAlreadyFailing: 'land' } } },
  );
  h.write({ 'lib/dist/index.js': 'old' });
  await h.turn();
  const landing = { state: 'verify_failed', verification: { cause: 'stale' } };
  expect(h.run('a')).toMatchObject({ returned: { verify: 0 }, landing });
  h.set('landing.verifyCommand', 'mkdir -p lib/dist && cp lib/index.js lib/dist && cat lib/dist/index.js');
  await h.land(['a']);
  expect(h.read('lib/index.js')).toBe('new');
});

const manifest = (version: string, dependencies: object) => JSON.stringify({ version, dependencies }, null, 2);

test.each([
  ['removes a package', 'package.json', manifest('1.0.0', { a: '^1.0.0' }), 'needs_set_up'],
  ['raises a version', 'package.json', manifest('1.0.0', { a: '^2.0.0', b: '1.0.0' }), 'needs_set_up'],
  [
    'adds a package and raises its own version',
    'package.json',
    manifest('2.0.0', { a: '^1.0.0', b: '1.0.0', c: '1' }),
    undefined,
  ],
  ['pins another release', 'requirements.txt', 'six==1.17.0\n', 'needs_set_up'],
  ['adds a comment', 'requirements.txt', 'six==1.16.0  # for the old client\n', undefined],
  ['drops a requirement', 'pyproject.toml', 'version = "1"\ndependencies = ["six>=1"]\n', 'needs_set_up'],
  ['makes a release', 'pyproject.toml', 'version = "2"\ndependencies = ["six>=1", "idna>=3"]\n', undefined],
])("a pass on the user's old install, after a change that %s in %s", async (_, path, text, cause) => {
  const files = {
    'package.json': manifest('1.0.0', { a: '^1.0.0', b: '1.0.0' }),
    'requirements.txt': 'six==1.16.0\n',
    'pyproject.toml': 'version = "1"\ndependencies = ["six>=1", "idna>=3"]\n',
  };
  const h = await harness(
    { main: [delegates([{ goal: 'a' }]), 'done'], a: [writes(path, text), 'ok'] },
    { files, settings: { landing: { verifyCommand: 'true' } } },
  );
  h.write({ 'node_modules/b/index.js': '', '.venv/pyvenv.cfg': '' });
  await h.turn();
  const { state, verification } = h.run('a').landing;
  expect([state, verification.cause]).toEqual([cause ? 'verify_failed' : 'landed', cause]);
});
