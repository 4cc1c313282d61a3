import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { binOf, main, readJson, ROOT, say, ScriptError } from './process.js';
import { setUpApp } from './set-up/set-up.js';

const USAGE =
  'Usage: npm run test:live -- [--model PROVIDER/ID | --url URL --model ID | --gguf FILE] [--grep TEST] [--tasks NAME,…]';

function readArguments() {
  const options = Object.fromEntries(
    ['model', 'url', 'gguf', 'grep', 'tasks'].map((name) => [name, { type: 'string' }]),
  );
  try {
    return parseArgs({ options }).values;
  } catch (error) {
    throw new ScriptError(`${error.message}\n${USAGE}`, 2);
  }
}

/** Returns the settings for the tests' own home. Only what concerns models is taken from the user's settings. */
function settingsFor({ model, url, gguf }) {
  const home = process.env.MUSTER_HOME || join(homedir(), '.app');
  const [file, folder] = [join(home, 'settings.json'), join(home, 'models')];
  const { providers, builtin, thinking, model: chosen } = existsSync(file) ? readJson(file) : {};
  if (url) {
    const live = { kind: 'openai-compatible', baseUrl: url, silenceSeconds: 300 };
    return { providers: { live }, thinking, model: model && `live/${model}` };
  }
  if (gguf) {
    const files = [resolve(process.env.INIT_CWD ?? '', gguf)];
    return { builtin: { ...builtin, files }, thinking, model: `builtin/${basename(gguf).replace(/\.gguf$/i, '')}` };
  }
  const downloaded = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.gguf')) : [];
  const files = [...downloaded.map((name) => join(folder, name)), ...(builtin?.files ?? [])];
  return { providers, builtin: { ...builtin, files }, thinking, model: model ?? chosen };
}

await main(async () => {
  const args = readArguments();
  const settings = settingsFor(args);
  if (!settings.model) throw new ScriptError(`No model is named here or in the settings.\n${USAGE}`, 2);
  await setUpApp();
  say(`Testing with ${settings.model}.`);
  const playwright = [binOf('@playwright/test', 'playwright'), 'test', '--config', join('e2e', 'live')];
  const grep = args.grep ?? (args.tasks && 'task set');
  const { status } = spawnSync(process.execPath, [...playwright, ...(grep ? ['--grep', grep] : [])], {
    cwd: ROOT,
    stdio: 'inherit',
    env: { ...process.env, MUSTER_LIVE_SETTINGS: JSON.stringify(settings), MUSTER_LIVE_TASKS: args.tasks },
  });
  return status ?? 1;
});
