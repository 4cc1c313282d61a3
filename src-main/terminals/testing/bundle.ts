import { mkdtempSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'vite';

/** Builds a script of this folder to run in a process of its own, as `NAME.mjs` in a new folder that the caller removes. */
export async function bundle(name: string) {
  const built = mkdtempSync(join(tmpdir(), 'muster-owner-'));
  symlinkSync(join(import.meta.dirname, '../../../node_modules'), join(built, 'node_modules'));
  const input = [`${name}.ts`, '../shells/pty-host.ts'].map((file) => join(import.meta.dirname, file));
  const output = { entryFileNames: '[name].mjs', chunkFileNames: '[name].mjs' };
  await build({
    configFile: false,
    logLevel: 'silent',
    build: { ssr: true, outDir: built, emptyOutDir: false, rolldownOptions: { input, output } },
  });
  return built;
}
