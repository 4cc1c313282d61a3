import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { ProblemError } from '../../../src-shared/problem';
import { createParser, ParserLimitError } from '../parsing/parser';

const LIMITS = { seconds: 20, megabytes: 1024 };

/** The worker is source text, so that it needs no build entry. `useAsync: false` stops calls to third parties. */
const WORKER = `
  const { parentPort, workerData } = require('node:worker_threads');
  const { parseHTML } = require(workerData.linkedom);
  const { Defuddle } = require(workerData.defuddle);
  parentPort.on('message', async ({ html, url }) => {
    const { document } = parseHTML(html);
    const { title, content } = await Defuddle(document, url, { markdown: true, useAsync: false, removeImages: true });
    parentPort.postMessage({ title, content });
  });
`;
const pageSchema = z.object({ title: z.string().catch(''), content: z.string() });
type Page = z.infer<typeof pageSchema>;

/** A large page takes seconds to convert, so that is done in another process. */
export function createMarkdownConverter(): (html: string, url: string, signal: AbortSignal) => Promise<Page> {
  const parser = createParser(() => {
    const require = createRequire(import.meta.url);
    // defuddle's Node entry is CommonJS, but is exported only to `import`.
    const defuddle = join(dirname(require.resolve('defuddle')), 'node.js');
    const workerData = { defuddle, linkedom: require.resolve('linkedom') };
    return { entry: WORKER, eval: true, workerData, megabytes: LIMITS.megabytes };
  }, LIMITS.seconds);
  return async (html, url, signal) => {
    try {
      return pageSchema.parse(await parser({ html: wholeDocument(html), url }, signal));
    } catch (error) {
      if (error instanceof ParserLimitError)
        throw new ProblemError(`${url} is too complex to read. Try another source.`);
      throw error;
    }
  };
}

/** HTML may leave these tags out, and linkedom does not supply them. */
function wholeDocument(html: string): string {
  if (/<body[\s>]/i.test(html)) return /<html[\s>]/i.test(html) ? html : `<html>${html}</html>`;
  return `<html><body>${html.replaceAll(/<\/?html\b[^<>]*>|<!doctype[^<>]*>/gi, '')}</body></html>`;
}
