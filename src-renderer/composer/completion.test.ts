import { expect, test } from 'vitest';
import { pathSuggestions, triggerAt } from './completion';
import { readSlashCommand } from './pickers/strategies';

const at = (marked: string) => triggerAt(marked.replace('|', ''), marked.indexOf('|'));

test('a slash completes only at the start, and an @ at the start of any word', () => {
  expect(at(' /de|')).toMatchObject({ mark: '/', query: 'de', leading: true });
  expect(at('see (@src/c|art.ts) now')).toEqual({ mark: '@', query: 'src/c', start: 5, end: 17, leading: false });
  for (const text of ['see /us|', 'me@exam|', '@scout |', '|@a']) expect(at(text), text).toBeNull();
});

test('the answer to an earlier query offers nothing that no longer matches', () => {
  expect(pathSuggestions(['cart.ts', 'my orders.ts'], 'ord').map(({ insert }) => insert)).toEqual(['@"my orders.ts" ']);
});

test('only a whole strategy name is a command', () => {
  expect(readSlashCommand('/Debate\ntabs?')).toEqual({ strategy: 'debate', rest: 'tabs?' });
  for (const text of ['/debates x', '/debate/x', 'a /debate']) expect(readSlashCommand(text)).toBeNull();
});
