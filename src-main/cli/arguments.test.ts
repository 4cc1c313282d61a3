import { expect, test } from 'vitest';
import { parseCommand } from './arguments';

test('a prompt can be several words, and after -- it can look like a flag', () => {
  expect(parseCommand(['run', '--json', '--', '--help', 'me'])).toMatchObject({
    name: 'run',
    json: true,
    words: ['--help', 'me'],
    cwd: process.cwd(),
  });
});

test('--only can be repeated, and a message can begin with a dash', () => {
  expect(parseCommand(['land', 'r', '--only', 'a', '--only', 'b'])).toMatchObject({ only: ['a', 'b'] });
  expect(parseCommand(['commit', '--branch', 'b', '--message=-x'])).toMatchObject({ branch: 'b', message: '-x' });
});

test.each([
  [['run'], 'run needs a PROMPT'],
  [['run', ' '], 'run needs a PROMPT'],
  [['run', '--strategy', 'duel', 'x'], '--strategy: '],
  [['run', '--model', 'sonnet', 'x'], '--model: expected PROVIDER/ID'],
  [['run', '--colour', 'x'], '--colour'],
  [['run', 'x', '--cwd'], '--cwd'],
  [['agents', '--continue'], 'agents does not take --continue'],
  [['landings', 'x'], 'landings takes no arguments'],
  [['land'], 'land needs one RUN_ID'],
  [['undo', 'a', 'b'], 'undo needs one RUN_ID'],
  [['land', 'a', '--only', ''], '--only: needs a PATH'],
  [['run', '--branch', '', 'x'], '--branch: needs the name of a branch'],
  [['commit', 'x'], 'commit takes no arguments'],
  [['commit', '--message', ' '], '--message: is empty'],
  [['fly', 'away'], 'there is no command "fly"'],
])('%j is refused with its cause', (args, cause) => {
  expect(() => parseCommand(args)).toThrow(cause);
});
