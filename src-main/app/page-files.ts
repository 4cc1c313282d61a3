import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { protocol } from 'electron';
import { BUILD_DIR } from './build-dir';

/** The page has an origin of its own, so `'self'` in its content security policy means our files and not the whole disk. */
export const SCHEME = 'muster';
export const ORIGIN = `${SCHEME}://app`;

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.woff2': 'font/woff2',
};

/** This must be called before Electron is ready. */
export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, codeCache: true } },
  ]);
}

/** The files are read here, and not fetched by `file:` URLs, because the packaged app gives that scheme no privileges. */
export function servePageFiles(): void {
  protocol.handle(SCHEME, ({ url }) => {
    // No path leads out of the folder, because the URL parser has resolved `..` and nothing is decoded after it.
    const path = join(BUILD_DIR, 'renderer', new URL(url).pathname);
    return readFile(path).then(
      (bytes) =>
        new Response(bytes, { headers: { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream' } }),
      () => new Response(null, { status: 404 }),
    );
  });
}
