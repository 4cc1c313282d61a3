import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import { expect, test } from 'vitest';
import { readEntry } from './entries';
import { launchOf, needsOfEntry } from './launch';
import { filled, isReference } from './placeholders';

const folder = join(sep, 'my shed');
const sources = { host: { TEAM: 'bees', ODD: '${TEAM}' }, inputs: { 'api-key': 'k' }, folder };

test.each([
  ['${TEAM} ${env:TEAM} {env:TEAM} ${localEnv:TEAM}', 'bees bees bees bees'],
  ['${NONE:-a b}|${NONE:-}|${env:NONE:-${TEAM}}|${TEAM:-x}', 'a b||bees|bees'],
  ['Bearer $TEAM', 'Bearer bees'],
  ['%TEAM%\\bin', 'bees\\bin'],
  ['${workspaceFolder}${/}a ${workspaceRoot} ${CLAUDE_PROJECT_DIR:-.}', `${folder}${sep}a ${folder} ${folder}`],
  ['${workspaceFolderBasename}${pathSeparator}', `my shed${sep}`],
  ['~/a ${userHome}', `${homedir()}/a ${homedir()}`],
  ['${input:api-key} ${{ secrets.api-key }} ${user_config.api-key}', 'k k k'],
  ['${ODD}', '${TEAM}'],
  ['pa$TEAM a%20b%TEAM% {"a":{"b":1}} ${1} $team', 'pa$TEAM a%20b%TEAM% {"a":{"b":1}} ${1} $team'],
])('%s is filled in', (written, value) => {
  expect(filled(written, sources)).toBe(value);
});

test.each([
  ['{env:NONE}', '{env:NONE} is not set'],
  ['$NONE', '$NONE is not set'],
  ['${env:api-key}', '${env:api-key} is not set'],
  ['${command:pickFolder}', 'Only VS Code can fill in ${command:pickFolder}'],
  ['{file:gone.txt}', 'gone.txt, which cannot be read. It does not exist'],
])('%s is never sent as written', (written, message) => {
  expect(() => filled(written, sources)).toThrow(message);
});

test('a saved password that looks like a variable stays as it is', () => {
  const entry = readEntry({ command: 'x', env: { PASS: '${keychain}' } });
  expect(launchOf(entry, { ...sources, saved: { PASS: '$TEAM' }, ofProject: false }).env.PASS).toBe('$TEAM');
});

test.each([
  ['node ${workspaceFolder}/s.js', ['node', `${folder}/s.js`]],
  ['${workspaceFolder}/gone', [`${folder}/gone`]],
  ['${NONE:-npx -y} docs', ['npx', '-y', 'docs']],
  ['${NONE:-npx -y docs}', ['npx', '-y', 'docs']],
])('the line %s is split where it was meant to be', (line, words) => {
  const { command, args } = launchOf(readEntry({ command: line }), { ...sources, saved: {}, ofProject: false });
  expect([command, ...args]).toEqual(words);
});

test('only a value that holds nothing but a name stays out of the keychain', () => {
  const names = ['${A}', 'Bearer {env:A}', '$A', '${input:key}', '${workspaceFolder}', '{file:~/key}'];
  const secrets = ['hunter', '${A:-hunter}', 'hunter${A}', '${hun-ter}', '$hunter'];
  expect([...names, ...secrets].filter(isReference)).toEqual(names);
});

test("an argument that names the entry's own variable is left for the program", () => {
  const entry = readEntry({
    command: 'npx',
    args: ['Authorization:${AUTH}', '${TEAM}'],
    env: { AUTH: 'a', TEAM: 'b' },
  });
  expect(launchOf(entry, { ...sources, saved: {}, ofProject: false }).args).toEqual(['Authorization:${AUTH}', 'bees']);
});

test('every variable that a whole line would be given is named', () => {
  expect(needsOfEntry(readEntry({ command: 'run $ONE ${"TWO"}' }), {}).variables).toEqual(['ONE', 'TWO']);
});

test('keys that another product gives another meaning do not stop a server', () => {
  const raw = { url: 'https://example.com', auth: 'oauth', tools: { a: {} }, oauth: { redirectUri: 'app://back' } };
  expect(readEntry(raw)).toEqual(readEntry({ url: raw.url }));
});

test('a bare variable that is not set is left on the command line, for a program that has it', () => {
  const entry = readEntry({ command: 'npx', args: ['envmcp', '$DATABASE_URL', '$TEAM'], tools: [{ name: 'a' }] });
  expect(launchOf(entry, { ...sources, saved: {}, ofProject: false }).args).toEqual([
    'envmcp',
    '$DATABASE_URL',
    'bees',
  ]);
});

test("Codex's keys for variables and headers are honoured", () => {
  const launch = (raw: object) => launchOf(readEntry(raw), { ...sources, saved: {}, ofProject: false });
  const remote = { http_headers: { A: 'a' }, env_http_headers: { B: 'TEAM' }, bearer_token_env_var: 'TEAM' };
  expect(launch({ url: 'https://example.com', ...remote }).headers).toEqual({
    A: 'a',
    B: 'bees',
    Authorization: 'Bearer bees',
  });
  expect(launch({ command: 'x', env_vars: ['TEAM', { name: 'NONE' }] }).secrets).toMatchObject({ TEAM: 'bees' });
});
