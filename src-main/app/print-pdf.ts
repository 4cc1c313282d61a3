import { randomUUID } from 'node:crypto';
import { app, BrowserWindow, type Session, session } from 'electron';
import { ORIGIN, SCHEME } from './page-files';

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const LETTER_COUNTRIES = ['US', 'CA', 'MX'];

const pages = new Map<string, string>();
let printing: Session | undefined;

/** Makes a session that keeps nothing on disk, and can load only the pages that are being printed. */
function confinedSession(): Session {
  const confined = session.fromPartition('print');
  confined.setPermissionRequestHandler((_contents, _permission, decide) => decide(false));
  if (process.platform !== 'darwin') confined.setSpellCheckerLanguages([]);
  confined.webRequest.onBeforeRequest(({ url }, decide) =>
    decide({ cancel: !pages.has(url) && !url.startsWith('data:') }),
  );
  const headers = { 'content-type': 'text/html', 'content-security-policy': POLICY };
  confined.protocol.handle(SCHEME, ({ url }) => new Response(pages.get(url), { headers }));
  return confined;
}

/** Prints from a window that is never shown, runs no script and has no network. */
export async function printPdf(html: string): Promise<Buffer> {
  printing ??= confinedSession();
  const url = `${ORIGIN}/${randomUUID()}`;
  const window = new BrowserWindow({
    show: false,
    webPreferences: { session: printing, offscreen: true, javascript: false, sandbox: true, spellcheck: false },
  });
  pages.set(url, html);
  try {
    await window.loadURL(url);
    return await window.webContents.printToPDF({
      pageSize: LETTER_COUNTRIES.includes(app.getLocaleCountryCode()) ? 'Letter' : 'A4',
      margins: { top: 0.8, bottom: 0.8, left: 0.8, right: 0.8 },
      printBackground: true,
      generateTaggedPDF: true,
    });
  } finally {
    pages.delete(url);
    window.destroy();
  }
}
