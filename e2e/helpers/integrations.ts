import { readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { listLiveFolder } from '../../src-main/common/testing/live-folder.ts';
import type { App } from './app.ts';

/** The scripts of two MCP servers: the protocol's reference server, and one of ours that can misbehave. */
export const EVERYTHING = createRequire(import.meta.url).resolve(
  '@modelcontextprotocol/server-everything/dist/index.js',
);
export const MOODY = join(import.meta.dirname, '../../src-main/tools/mcp/testing/fixtures/moody.js');

/** Opens Settings at Integrations, and returns the pane and a way to find a server's row. */
export async function openIntegrations(app: App) {
  const pane = await app.settings('Integrations');
  return { pane, row: (name: string) => pane.getByRole('group', { name, exact: true }) };
}

/** Returns the files in the app's home that contain this text. */
export function filesHolding({ home }: App, text: string): string[] {
  return listLiveFolder(home).filter((name) => {
    const path = join(home, name);
    return statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text);
  });
}
