import { execFileSync } from 'node:child_process';

const SCRIPT = `
  import { readFileSync } from 'node:fs';
  import { extractText } from 'unpdf';
  const { text } = await extractText(new Uint8Array(readFileSync(0)), { mergePages: true });
  process.stdout.write(text);
`;

/** Reads a PDF under Electron's Node, because unpdf does not load on Node 20, where Playwright may run. */
export function pdfText(electronPath: string, input: Buffer): string {
  return execFileSync(electronPath, ['--input-type=module', '--eval', SCRIPT], {
    cwd: import.meta.dirname,
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    input,
    encoding: 'utf8',
  });
}
