import { describe, expect, test } from 'vitest';
import { AgentCall } from './agent-call';

function callOf(...updates: object[]) {
  const call = new AgentCall('/work');
  for (const update of updates) call.take({ toolCallId: 'id', ...update });
  return call;
}

const text = (words: string) => [{ type: 'content', content: { type: 'text', text: words } }];
const ofClaude = { kind: 'execute', title: 'Terminal', _meta: { claudeCode: { toolName: 'Bash' } } };
const command = { command: 'make' };

describe.skipIf(process.platform === 'win32')("the real agents' calls", () => {
  test.each([
    ['Claude Code', 3, [ofClaude, { rawInput: command }, { status: 'failed', rawOutput: 'Exit code 3\nout' }]],
    ['Claude Code', 0, [ofClaude, { rawInput: command }, { status: 'completed', rawOutput: 'Exit code 3' }]],
    [
      'Codex',
      3,
      [
        { kind: 'execute', rawInput: command },
        { status: 'failed', _meta: { terminal_exit: { exit_code: 3 } } },
      ],
    ],
    [
      'OpenCode',
      3,
      [
        { kind: 'execute', rawInput: command },
        { status: 'completed', rawOutput: { metadata: { exit: 3 } } },
      ],
    ],
  ])('%s gives the exit code %i', (_agent, exitCode, updates) => {
    const call = callOf(...updates);
    expect(call.resultOf(call.asLogged()[0]).detail).toEqual({ kind: 'command', command: 'make', exitCode });
  });

  test.each([
    ['Gemini CLI', [{ kind: 'execute', title: 'make', status: 'completed', content: text('Exit code 0') }]],
    [
      "Claude Code's background",
      [ofClaude, { rawInput: { ...command, run_in_background: true }, status: 'completed' }],
    ],
  ])('a command of %s is not taken to have passed', (_agent, updates) => {
    const call = callOf(...updates);
    expect(call.resultOf(call.asLogged()[0]).detail).toMatchObject({
      command: 'make',
      exitCode: null,
      isUnreported: true,
    });
  });

  test('a patch is logged once for each file, and a path outside the folder stays whole', () => {
    const content = [
      { type: 'diff', path: '/work/src/a.ts', oldText: 'a', newText: 'b' },
      { type: 'diff', path: '/work/../work2/new.ts', oldText: null, newText: 'c' },
    ];
    expect(callOf({ kind: 'edit', content }).asLogged()).toMatchObject([
      { name: 'edit_file', args: { path: 'src/a.ts', edits: [{ oldText: 'a', newText: 'b' }] } },
      { name: 'write_file', args: { path: '/work2/new.ts', content: 'c' } },
    ]);
  });

  test("Codex's deletion is logged as one", () => {
    const content = [{ type: 'diff', path: '/work/a', oldText: 'a', newText: '', _meta: { kind: 'delete' } }];
    expect(callOf({ kind: 'edit', content }).asLogged()).toMatchObject([{ name: 'delete_file', subject: 'a' }]);
  });

  test("a to-do list needs no permission, and OpenCode's gives the checklist", () => {
    const todos = [{ content: 'One', status: 'in_progress' }];
    const opencode = callOf({ kind: 'other', title: 'todowrite' }, { title: '1 todos', rawInput: { todos } });
    const gemini = (name: string) =>
      callOf({ toolCallId: `${name}__${name}_17_0`, kind: 'other', title: 'Set 1 todo(s)' });
    expect([opencode, gemini('write_todos'), gemini('enter_plan_mode')].map((call) => call.isBookkeeping)).toEqual([
      true,
      true,
      false,
    ]);
    expect(opencode.todos).toEqual(todos);
  });

  test.each([
    [{ name: 'mcp__musterapp__subagent', title: 'Delegating' }, 'subagent'],
    [
      { kind: 'execute', title: 'mcp.musterapp.subagent_control', rawInput: { server: 'musterapp' } },
      'subagent_control',
    ],
    [{ title: 'musterapp_subagent' }, 'subagent'],
    [{ title: 'subagent (musterapp MCP Server)' }, 'subagent'],
    [{ kind: 'execute', title: 'musterapp_subagent', rawInput: { command: 'musterapp_subagent' } }, null],
    [{ kind: 'execute', title: 'rm -r x # subagent (musterapp MCP Server)' }, null],
  ])("%j is a call of Muster's %s", (update, name) => {
    expect(callOf(update).servedName).toBe(name);
  });
});
