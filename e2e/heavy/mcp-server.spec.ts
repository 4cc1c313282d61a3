import { Client } from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { processes } from '../../src-main/common/testing/processes.ts';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { change, endless, play, shell, turn, write } from '../helpers/play.ts';
import { stubborn } from '../helpers/stubborn.ts';

async function connect({ home, project, userHome }: App, ...flags: string[]) {
  const server = muster({ home, project, userHome, input: null }, 'mcp', ...flags);
  const client = new Client({ name: 'editor', version: '1' });
  // This transport only frames messages on two streams, so it serves a client too, and leaves the process to the test.
  const answers = server.child.stdout.map((text: string) => Buffer.from(text));
  await client.connect(new StdioServerTransport(answers, server.child.stdin));
  const call = async (name: string, args: Record<string, unknown>) =>
    JSON.stringify((await client.callTool({ name, arguments: args })).content);
  return { server, call };
}

test("a client's runs show in the window, to be landed, stopped and talked about", async ({ launch }) => {
  const app = await launch({
    script: play({ 'Write a note': [write('note.txt', 'Noted\n')], 'Think on': [endless('Hm')], 'Sum up': [] }),
  });
  const { server, call } = await connect(app);
  expect(await call('subagent', { tasks: [{ goal: 'Write a note' }] })).toContain('Landing: pending');
  await app.page.getByRole('button', { name: /^editor: Write a note/ }).click();
  await app.panel('Changes');
  await app.button('Land', change(app, 'Write a note')).click();
  await expect.poll(() => app.read('note.txt')).toBe('Noted\n');
  await expect(app.button('Stop')).toBeHidden();

  const thinking = await call('subagent', { tasks: [{ goal: 'Think on' }], background: true });
  expect(thinking).toContain('note.txt is now landed');
  const request = await app.server.waitFor(({ first }) => first.startsWith('Think on'));
  await app.panel('Subagents');
  await expect(app.card('Think on')).toContainText('Running');
  await app.button('Stop').click();
  await request.closed;
  expect(await call('subagent_control', { action: 'wait' })).toContain('Stopped by the user');

  server.child.stdin.end();
  const { code, err, lines } = await server;
  expect({ code, err }).toEqual({ code: 0, err: '' });
  expect(lines().map(({ jsonrpc }) => jsonrpc)).toEqual(['2.0', '2.0', '2.0', '2.0']);
  await turn(app, 'Sum up');
});

for (const ending of ['SIGTERM', 'SIGKILL', 'a broken pipe'] as const) {
  test(`after ${ending}, no command of a client's run is left, and its work is kept`, async ({ prepare }) => {
    const { command, alive } = stubborn();
    const app = await prepare({ script: play({ Work: [write('half.txt', 'Half\n'), shell(command)] }) });
    const { server, call } = await connect(app, '--mode', 'run-it-yourself');
    call('subagent', { tasks: [{ goal: 'Work' }] }).catch(() => {});
    await expect.poll(alive).toBe(3);
    if (ending === 'a broken pipe') {
      server.child.stdout.destroy();
      server.child.stdin.write('{"jsonrpc":"2.0","id":"last","method":"ping"}\n');
    } else server.child.kill(ending);
    // The app shares the launcher's output, so this waits for the app too.
    await server;
    expect(alive()).toBe(0);
    const { landings } = JSON.parse((await muster(app, 'landings', '--json')).out);
    expect(landings).toMatchObject([{ state: 'aborted', files: ['half.txt'], landing: 'pending' }]);
  });
}

test('after a crash in the middle of a call, the conversation can be continued', async ({ prepare }) => {
  const app = await prepare({ script: play({ 'Think on': [endless('Hm')], 'Sum up': [] }) });
  const { server, call } = await connect(app);
  call('subagent', { tasks: [{ goal: 'Think on' }] }).catch(() => {});
  await app.server.waitFor(({ first }) => first.startsWith('Think on'));
  process.kill(processes().find(({ parent }) => parent === server.child.pid)!.pid, 'SIGKILL');
  await server;
  expect(await muster(app, 'run', '--continue', 'Sum up')).toMatchObject({ code: 0, out: 'Done: Sum up\n' });
});
