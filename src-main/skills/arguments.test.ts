import { expect, test } from 'vitest';
import { fillArguments } from './arguments';

const fill = (body: string, typed: string, rest = {}) =>
  fillArguments({ body, argumentHint: '', argumentNames: [], ...rest }, typed);

test.each([
  ['all, as typed', 'Fix $ARGUMENTS now', '"a b"  c', 'Fix "a b"  c now'],
  ['none', 'Fix $ARGUMENTS.', '', 'Fix .'],
  ['with no place, they follow', 'Fix it.', 'a b', 'Fix it.\n\nARGUMENTS: a b'],
  ['from zero', 'Move $0 to $1', '"Search bar" Vue', 'Move Search bar to Vue'],
  ['by index', '$ARGUMENTS[1] and $ARGUMENTS[0]', 'a b', 'b and a'],
  ['from one, where there is no zero', 'Review #$1 at $2', '42 high', 'Review #42 at high'],
  ['a missing position stays', '$0 then $1', 'a', 'a then $1'],
  ['a spare word is not lost', 'Review $0', 'a b', 'Review a\n\nARGUMENTS: a b'],
  ['an apostrophe is no quote', '$0|$1|$2', "it's Bob's turn", "it's|Bob's|turn"],
  ['a Windows path', 'Open $0', String.raw`C:\new\a.txt`, String.raw`Open C:\new\a.txt`],
  ['an escaped dollar', String.raw`$0 costs \$1.00, \$ARGUMENTS`, 'tea', 'tea costs $1.00, $ARGUMENTS'],
  ['arguments are not read again', '$0 $1 $ARGUMENTS', '$1 $&', '$1 $& $1 $&'],
  ['prices', 'From $0 to $20: $ARGUMENTS', 'a b', 'From $0 to $20: a b'],
  ['a script', "$ARGUMENTS\n```\nawk '{print $1}'\n```", 'a', "a\n```\nawk '{print $1}'\n```"],
])('arguments: %s', (_name, body, typed, expected) => {
  expect(fill(body, typed)).toBe(expected);
});

test('a command that declares its arguments takes them in a code block too', () => {
  expect(fill('```\ngh pr view $1\n```', '42', { argumentHint: '<pr>' })).toBe('```\ngh pr view 42\n```');
});

test('named arguments go by position, and one that is missing is empty', () => {
  expect(fill('$issue on [$branch], $issues', '7', { argumentNames: ['issue', 'branch'] })).toBe('7 on [], $issues');
});
