import { cpSync, mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'vite';

const ROOT = join(import.meta.dirname, '../..');

/**
 * Builds the engine's process, and any other scripts, into a new folder that the caller removes. What runs from there
 * starts quickly, and is not affected by later changes to the source.
 */
export async function bundleEngine(...scripts) {
  const built = mkdtempSync(join(tmpdir(), 'muster-engine-'));
  symlinkSync(join(ROOT, 'node_modules'), join(built, 'node_modules'));
  cpSync(join(ROOT, 'agents'), join(built, 'agents'), { recursive: true });
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const input = ['e2e/folder-model/engine-process.ts', 'src-main/terminals/shells/pty-host.ts', ...scripts];
  await build({
    configFile: false,
    root: ROOT,
    logLevel: 'error',
    ssr: { noExternal: true, external: ['electron', ...Object.keys(dependencies)] },
    build: {
      ssr: true,
      target: 'esnext',
      outDir: built,
      emptyOutDir: false,
      rolldownOptions: {
        input: input.map((path) => join(ROOT, path)),
        checks: { eval: false },
        output: { entryFileNames: '[name].mjs', chunkFileNames: '[name].mjs' },
      },
    },
  });
  return built;
}
