import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import type { LaunchOptions } from '../../e2e/helpers/app.ts';
import type { ModelRequest, Script } from '../../e2e/model-server/server.ts';
import { AGENTS, providerOf } from './agents.ts';

export function requireOnlyLoopback(): void {
  const cure = 'Real agents may run only where loopback is all there is. Use npm run test:real, or npm run bench.';
  assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], cure);
}

/** Agents also ask their model for titles and the like, in requests that offer no tools. */
export function isAside({ tools }: ModelRequest): boolean {
  return tools.length === 0;
}

/**
 * Returns what launches the app with the real agents as providers, for a new user whose home folder is `userHome`.
 * `mark` is in the environment of the agents' processes, and of all that they start.
 */
export function sceneOf(userHome: string, script: Script, settings: object = {}) {
  requireOnlyLoopback();
  const mark = randomUUID();
  const options: LaunchOptions = {
    script: (request) => (isAside(request) ? 'Aside' : script(request)),
    // Each of these would lead an agent to the real user's state, or to a proxy.
    env: {
      ...without(/^(XDG_(CONFIG|DATA|STATE|CACHE)_HOME|(CLAUDE|ANTHROPIC|CODEX|OPENAI|GEMINI|OPENCODE).*|.*_PROXY)$/i),
      HOME: userHome,
    },
    settings({ server }) {
      const providers: Record<string, object> = { local: { kind: 'openai-compatible', baseUrl: server.url } };
      for (const agent of AGENTS) {
        const provider = providerOf(agent, server.origin);
        providers[agent.id] = { ...provider, env: { ...provider.env, STARTED_BY_TEST: mark } };
        for (const [path, text] of Object.entries(agent.files(server.origin))) {
          mkdirSync(dirname(join(userHome, path)), { recursive: true });
          writeFileSync(join(userHome, path), text);
        }
      }
      return { providers, mode: 'run-it-yourself', ...settings };
    },
  };
  return { options, mark };
}

function without(names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.keys(process.env).flatMap((name) => (names.test(name) ? [[name, undefined]] : [])));
}
