import { expect, test } from 'vitest';
import { parseDefinition } from './parse';

const CLEAN = '---\nname: notes\ndescription: Writes café notes.\ndisable-model-invocation: true\n---\nWrite.\n';
const parse = (text: string | Buffer, kind: 'skill' | 'command' = 'skill') => parseDefinition(Buffer.from(text), kind);
const withField = (line: string) => parse(`---\ndescription: Notes.\n${line}\n---\nWrite.`);

test.each([
  ['a BOM', `\uFEFF${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ['a blank first line', `\n${CLEAN}`],
  ['no space after a colon', CLEAN.replace(': true', ':true')],
  ['underscores', CLEAN.replace('disable-model-invocation', 'disable_model_invocation')],
  ['a slip in a field', CLEAN.replace('invocation', 'invokation')],
])('a file with %s reads like a clean one', (_name, text) => {
  expect(parse(text)).toEqual(parse(CLEAN));
  expect(parse(text)).toMatchObject({ name: 'notes', description: 'Writes café notes.', forModel: false });
});

test('fields that are not quite YAML are read as they were meant', () => {
  expect(parse('---\ndescription: Use when: asked\n---\nx').description).toBe('Use when: asked');
  expect(withField('argument-hint: [file] [level]').argumentHint).toBe('[file] [level]');
  expect(withField('argument-hint: [message]').argumentHint).toBe('[message]');
  expect(withField('when_to_use: For this: and that').description).toBe('Notes. For this: and that');
  expect(withField('arguments: [issue, branch]').argumentNames).toEqual(['issue', 'branch']);
  expect(withField('arguments:\n  - name: issue\n    required: true').argumentNames).toEqual(['issue']);
  expect(withField('user-invokable: false').forUser).toBe(false);
});

test('a command needs no front matter, and may hold YAML examples', () => {
  const body = '# Deploy it\n\n```yaml\nname: web\ntools: all\n```';
  expect(parse(body, 'command')).toMatchObject({ description: 'Deploy it', body, forModel: false, warnings: [] });
});

test('only a field that would have done something is a warning', () => {
  expect(withField('license: MIT\nmetadata:\n  version: 1\nmodel: inherit').warnings).toEqual([]);
  expect(withField('allowed-tools: Bash(git add:*), Read').warnings).toEqual([
    'The field "allowed-tools" has no effect: the mode decides what needs your approval.',
  ]);
});

test.each([
  ['', 'The file is empty'],
  ['---\nname: a\nWrite.', 'Line 1: The front matter is never closed'],
  ['---\nname: a\nmetadata: [a\n---\nx', 'is not valid YAML'],
  ['---\ndisable-model-invocation: maybe\n---\nx', 'Line 2: disable-model-invocation must be true or false'],
  ['<!-- mine -->\n---\nname: a\n---\nx', 'Line 3: This field is not in front matter'],
  ['description: a\n---\nx', 'Line 1: This field is not in front matter'],
])('%j is refused with its cause', (text, cause) => {
  expect(() => parse(text)).toThrow(cause);
});
