import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'vite';
import { beforeAll } from 'vitest';
import type { Job } from './child';
import { write } from './world';

/** Builds the child before a file's tests. The function that it returns gives what the child printed, or "killed". */
export function childRunner() {
  let bundle: string;
  beforeAll(async () => {
    bundle = fs.mkdtempSync(join(tmpdir(), 'muster-child-'));
    const input = ['child', 'unprivileged', 'locked-files'].map((name) => join(import.meta.dirname, `${name}.ts`));
    await build({
      configFile: false,
      logLevel: 'error',
      ssr: { noExternal: true },
      build: { ssr: true, outDir: bundle, rolldownOptions: { input } },
    });
    write(bundle, { 'package.json': '{"type":"module"}' });
    return () => fs.rmSync(bundle, { recursive: true });
  });

  return function run(job: Job, script = 'child') {
    return new Promise<string>((resolve, reject) => {
      execFile(process.execPath, [join(bundle, `${script}.js`), JSON.stringify(job)], (error, stdout) => {
        if (error && error.signal !== 'SIGKILL') reject(error);
        else resolve(error ? 'killed' : stdout.trim());
      });
    });
  };
}
