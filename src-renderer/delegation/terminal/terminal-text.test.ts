import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import type { LogEvent } from '../../../src-shared/log/events';
import { concernsTerminal, terminalText } from './terminal-text';

function call(args: object, text?: string, { runId = 'a', name = 'terminal' } = {}) {
  const about = { runId, callId: 'repeated', name };
  return [
    { type: 'reply', runId, reply: { toolCalls: [{ id: 'repeated', name, args }] } },
    { type: 'tool_started', ...about },
    ...(text === undefined ? [] : [{ type: 'tool_ended', ...about, text, detail: { kind: 'command', exitCode: 0 } }]),
  ] as LogEvent[];
}

const shown = (...calls: LogEvent[][]) => terminalText(calls.flat().filter((event) => concernsTerminal(event, 'a')));

test("shows the run's own commands whole and in order, and knows that the last still runs", () => {
  const { past, running } = shown(
    call({ command: 'cat <<X\none\nX' }, 'one\nExit code: 0'),
    call({ command: 'not mine' }, 'no', { runId: 'b' }),
    call({ path: 'a.ts' }, 'not a command', { name: 'read_file' }),
    call({ job: 2, stop: true }, 'Stopped.'),
    call({ command: 'serve', background: true }),
  );
  expect(stripVTControlCharacters(past)).toBe(
    '$ cat <<X\none\nX\none\nExit code: 0\n\n# stop background job 2\nStopped.\n\n$ serve  # in the background\n',
  );
  expect(running).toBe(true);
});

test('neither a command nor its output can clear the screen or return to the start of a line', () => {
  const { past, running } = shown(call({ command: 'rm x\r\x1b[2Kls' }, '\x1bc\x9b2Jgone\nExit code: 0'));
  expect(stripVTControlCharacters(past)).toBe('$ rm x[2Kls\nc2Jgone\nExit code: 0\n\n');
  expect(running).toBe(false);
});

test('a long history keeps its end, and says where the rest is', () => {
  const { past } = shown(...Array.from({ length: 50 }, (_, n) => call({ command: `step-${n}.` }, 'x'.repeat(30_000))));
  expect(past.length).toBeLessThan(500_000);
  expect(past).toContain('Earlier commands are in the transcript.');
  expect(past).toContain('step-49.');
});
