import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cutMiddle } from '../../../src-shared/text';
import { withoutNames, withoutSecrets } from './redact';

const RUNS = { seed: 20_270_101, numRuns: 300 };

/** Each private text holds this mark, which nothing around it does, so any part that is left shows. */
const MARK = /zq/i;
const marked = (letters: string, minLength: number) =>
  fc.string({ unit: fc.constantFrom(...letters.split('')), minLength, maxLength: 12 }).map((rest) => `zq${rest}zq`);
const around = fc.constantFrom('', 'Error: ', 'at (', '"', "can't open '", 'one\n  two ', '[', 'PATH=/bin:');
const after = fc.constantFrom('', '.', ')', '"', "'", '\nnext', ': denied', ', and');

const PATH_SPELLINGS: ((path: string) => string)[] = [
  (path) => path,
  (path) => path.toUpperCase(),
  (path) => path.normalize('NFD'),
  (path) => JSON.stringify(path),
  (path) => encodeURIComponent(path),
  (path) => `file://${encodeURI(path.replaceAll('\\', '/'))}`,
  (path) => path.replaceAll('\\', '/').replaceAll(' ', '\\ '),
  (path) => path.replaceAll('\\', '/').replace(/^C:/, '/c'),
  (path) => path.replaceAll('\\', '/').replace(/^C:/, '/mnt/c'),
  (path) =>
    [...Buffer.from(path)].map((byte) => (byte > 127 ? `\\${byte.toString(8)}` : String.fromCodePoint(byte))).join(''),
];

test('no spelling of a personal folder or name is left', () => {
  const name = marked("ab1 .-_é語'()+$", 0);
  const top = fc.constantFrom('/home/', '/Users/', '/data/people/', 'C:\\Users\\');
  const spelling = fc.constantFrom(...PATH_SPELLINGS);
  const parts = fc.record({
    top,
    folder: name,
    project: name,
    user: name,
    host: marked('ab1-', 0),
    spelling,
    around,
    after,
  });
  fc.assert(
    fc.property(parts, (given) => {
      const separator = given.top.at(-1);
      const home = given.top + given.folder;
      const project = [home, 'code', given.project].join(separator);
      const folders = [
        { path: home, shown: '~' },
        { path: project, shown: '<project>' },
      ];
      const texts = [
        ...[home, project, `${home}${separator}.npmrc`, `${project}${separator}src`].map(given.spelling),
        `${given.user}@${given.host}:`,
        `${given.host}.local`,
        `/tmp/pytest-of-${given.user}`,
        `Author: <${given.host}@${given.host}.org>`,
        'C:\\Users\\ZQABCD~1\\AppData',
      ];
      for (const text of texts) {
        const left = withoutNames(given.around + text + given.after, {
          folders,
          users: [given.user],
          hosts: [given.host],
        });
        expect(left).not.toMatch(MARK);
      }
    }),
    { ...RUNS, numRuns: 60 },
  );
});

test('a known secret is hidden in any place, also when it is encoded or cut in half', () => {
  const spelling = fc.constantFrom(String, encodeURIComponent, JSON.stringify, btoa);
  fc.assert(
    fc.property(marked('ab1+/=&"$\\', 4), spelling, around, after, (secret, spell, before, rest) => {
      const left = withoutSecrets(before + spell(secret) + rest, [secret]);
      expect(left).not.toMatch(MARK);
      expect(left).not.toContain(btoa(secret).slice(0, 8));
    }),
    RUNS,
  );
  fc.assert(
    fc.property(marked('ab1', 4), fc.integer({ min: 40, max: 120 }), (secret, limit) => {
      expect(withoutSecrets(cutMiddle(`${secret} `.repeat(20), limit), [secret])).not.toMatch(MARK);
    }),
    RUNS,
  );
});

test('an unknown secret is hidden by its form', () => {
  const forms: ((secret: string) => string)[] = [
    (secret) => `https://me:${secret}@example.com/a.git`,
    (secret) => `https://${secret}@example.com`,
    (secret) => `postgres://me:${secret}@${secret}@db:5432/shop`,
    (secret) => `https://example.com/v1?alt=sse&sig=${secret}`,
    (secret) => `Authorization: Basic ${secret}`,
    (secret) => `Bearer ${secret}`,
    (secret) => `x-api-key: ${secret}`,
    (secret) => `PGPASSWORD=${secret} psql`,
    (secret) => `SECRET_KEY_BASE=${secret}`,
    (secret) => `DB_PASSWORD_PROD: ${secret}`,
    (secret) => JSON.stringify({ AWS_ACCESS_KEY_ID: secret }),
    (secret) => `export GH_PAT='${secret} ${secret}'`,
    (secret) => `//registry.example.com/:_authToken=${secret}`,
    (secret) => `aws_secret_access_key = ${secret}`,
    (secret) => JSON.stringify({ client_secret: secret }),
    (secret) => `Server=db;Password=${secret};`,
    (secret) => `login --password ${secret}`,
    (secret) => `curl -u me:${secret} example.com`,
    (secret) => `sk-ant-${secret}${secret}`,
    (secret) => `ghp_${secret}${secret}`,
    (secret) => `-----BEGIN OPENSSH PRIVATE KEY-----\n${secret}\n${secret}\n-----END OPENSSH PRIVATE KEY-----`,
  ];
  fc.assert(
    fc.property(marked('abAB12_-.', 4), fc.constantFrom(...forms), around, after, (secret, form, before, rest) => {
      expect(withoutSecrets(before + form(secret) + rest, [])).not.toMatch(MARK);
    }),
    RUNS,
  );
});

test('what is not private stays as it is', () => {
  const names = { folders: [{ path: '/home/user', shown: '~' }], users: ['user', 'project'], hosts: ['box'] };
  const clean = (text: string) => withoutNames(withoutSecrets(text, ['true', '']), names);
  for (const text of [
    'Git 2.39.5 made a repository in a sandbox: true.',
    'SyntaxError: Unexpected token: expected a name',
    'GET http://127.0.0.1:8080/v1/models failed for express@5.1.0',
    'test_token_expiry: FAILED with ERR_TOKEN_EXPIRED: The time is up',
    '<project>/src',
  ])
    expect(clean(text)).toBe(text);
  expect(clean('/home/user/a, /home/username/a, user')).toBe('~/a, /home/<user>/a, <user>');
});
