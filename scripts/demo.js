import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { openWindow, WINDOW_TOOLS } from './launch/window.js';
import { main, ROOT, say, ScriptError } from './process.js';
import { electronPath } from './set-up/electron.js';
import { setUpApp } from './set-up/set-up.js';

await main(async () => {
  await setUpApp(WINDOW_TOOLS);
  // Electron's Node runs the server's TypeScript directly. The server cleans up and exits when its stdin closes.
  const server = spawn(electronPath(), [join(ROOT, 'e2e', 'demo', 'serve.ts')], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const ended = once(server, 'exit');
  try {
    const { value: line } = await createInterface({ input: server.stdout })[Symbol.asyncIterator]().next();
    if (!line) throw new ScriptError('The demo could not be prepared. The error is above.');
    const { project, env, prompt } = JSON.parse(line);
    const window = openWindow([project, ...process.argv.slice(2)], env);
    say(`The demo's model is scripted. Send any message, such as "${prompt}"`);
    return await window;
  } finally {
    server.stdin.end();
    await ended;
  }
});
