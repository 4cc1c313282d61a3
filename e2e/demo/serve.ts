import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { startModelServer } from '../model-server/server.ts';
import { createSample } from './sample.ts';
import { DEMO_BANNER, DEMO_PROMPT, demoScript, demoSettings } from './script.ts';

// This script prints one line of JSON that says how to open the demo, and serves the demo until stdin ends.
const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-demo-')));
const server = await startModelServer(demoScript());
try {
  const home = join(folder, 'home');
  const project = join(folder, 'shop-api');
  createSample(project);
  mkdirSync(home, { mode: 0o700 });
  writeFileSync(join(home, 'settings.json'), JSON.stringify(demoSettings(server.url, project)));
  const env = { MUSTER_HOME: home, MUSTER_USER_HOME: folder, MUSTER_BANNER: DEMO_BANNER };
  console.log(JSON.stringify({ project, prompt: DEMO_PROMPT, env }));
  await text(process.stdin);
} finally {
  await server.close();
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
