import { expect, test } from 'vitest';
import { fixture, PLAIN } from '../terminals/testing/fixture';
import { builtInTools } from './built-in';
import { workbench } from './testing/workbench';

function shell(mayLeaveSandbox = false) {
  const bench = workbench({}, builtInTools({ mayLeaveSandbox }));
  const terminal = fixture(PLAIN).open();
  const opened: boolean[] = [];
  bench.context.terminal = async ({ outsideSandbox }) => {
    opened.push(outsideSandbox);
    return terminal;
  };
  return { ...bench, opened, run: (args: object) => bench.call('terminal', args) };
}

test('asks, runs as an undoable change, streams, and gives the exit code', async () => {
  const { run, context, approvals, changes } = shell();
  let shown = '';
  context.showOutput = (text) => (shown += text);
  expect(await run({ command: 'echo hello' })).toEqual({
    text: 'hello\nExit code: 0',
    isError: false,
    detail: { kind: 'command', command: 'echo hello', exitCode: 0 },
  });
  expect(shown).toContain('hello');
  expect(approvals).toEqual([{ kind: 'command', subject: 'echo hello', scope: 'echo' }]);
  expect(changes).toEqual(['echo hello']);
  expect(await run({ command: '(exit 3)' })).toMatchObject({ isError: true, detail: { exitCode: 3 } });
});

test('a command that times out or is stopped is still recorded', async () => {
  const { run, context, stop } = shell();
  const timedOut = await run({ command: 'sleep 600', timeoutSeconds: 0.2 });
  expect(timedOut).toMatchObject({ text: expect.stringContaining('Timed out'), detail: { exitCode: null } });
  context.showOutput = (text) => text.includes('begun') && stop.abort();
  const stopped = await run({ command: 'echo begun; sleep 600' });
  expect(stopped).toMatchObject({ text: expect.stringMatching(/begun.*Stopped/s), detail: { exitCode: null } });
});

test('leaving the sandbox is asked for each time, and only where it is on offer', async () => {
  const args = { command: 'echo a', outsideSandbox: true };
  const [main, subagent] = [shell(true), shell(false)];
  await main.run(args);
  await expect(subagent.run(args)).rejects.toThrow('no parameter "outsideSandbox"');
  expect(main.approvals).toEqual([{ kind: 'leave-sandbox', subject: 'echo a', scope: null }]);
  expect([main.opened, subagent.opened]).toEqual([[true], []]);
});

test('a refused command opens no terminal', async () => {
  const { run, context, opened } = shell();
  context.approve = () => Promise.reject(new Error('The user said no.'));
  await expect(run({ command: 'echo a' })).rejects.toThrow('said no');
  expect(opened).toEqual([]);
});
