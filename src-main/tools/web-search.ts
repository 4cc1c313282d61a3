import { z } from 'zod';
import { ProblemError } from '../../src-shared/problem';
import { oneLine } from '../../src-shared/text';
import { parseJson } from '../common/parse-json';
import { PassingProblem, retryAfterMs, retrying } from '../common/retrying';
import { defineTool, type Tool } from './tool';
import { type Limits, reaching, readBounded } from './web/download-limits';
import { queueOf } from './web/search-queue';
import { CHECK_ADDRESS, refusalOf } from './web/search-refusal';
import { RESULT_COUNT, type SearchService } from './web/search-services';

const PAUSES_MS = [1000, 2000, 4000];
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'", '#x27': "'", nbsp: ' ' };

export function createWebSearchTool(
  current: () => { service: SearchService | null; seconds: number },
  send: typeof fetch,
): Tool {
  return defineTool({
    name: 'web_search',
    description:
      'Search the web. Gives titles, addresses and snippets: read a page with web_fetch before relying on it.',
    concurrent: true,
    schema: z.object({ query: z.string().trim().min(1).max(400) }),
    async run({ query }, { signal }) {
      const { service, seconds } = current();
      if (!service)
        throw new ProblemError('Web search is no longer set up. Use web_fetch on an address that you know.');
      return { text: await search(service, query, { signal, seconds }, send) };
    },
  });
}

export async function search(
  service: SearchService,
  query: string,
  limits: Limits,
  send: typeof fetch,
): Promise<string> {
  const patience = { pausesMs: PAUSES_MS, longestMs: service.longestWaitMs, signal: limits.signal };
  const body = await retrying(() => ask(service, query, limits, send), patience);
  const results = service.answer.safeParse(body);
  if (!results.success) {
    throw new ProblemError(
      `${service.name} did not answer with search results. A sign-in or a check for robots may be in the way. ${CHECK_ADDRESS}`,
    );
  }
  const cause = results.data.length === 0 && service.whyEmpty?.(body);
  if (cause) throw new ProblemError(cause);
  const lines = results.data.slice(0, RESULT_COUNT).map(({ title, url, description, content }, index) => {
    return `${index + 1}. ${plain(title, 200)}\n${oneLine(url, 2000)}\n${plain(description ?? content, 500)}`.trim();
  });
  return lines.join('\n\n') || 'No results. Try other words.';
}

/** Makes one try at a search. The time in the queue does not count against the time limit. */
async function ask(service: SearchService, query: string, limits: Limits, send: typeof fetch): Promise<unknown> {
  const { url, init } = service.request(query);
  const queue = queueOf(service);
  await queue.admit(limits.signal);
  return reaching(service.name, limits, async (signal) => {
    // Following a redirect would hand the key to whoever it names.
    const response = await send(url, { ...init, signal, redirect: 'manual' });
    queue.learn(response.headers);
    const body = parseJson((await readBounded(response)).bytes.toString());
    if (response.ok) return body;

    const { kind, message } = refusalOf(service, response, body);
    const waitMs = retryAfterMs(response.headers.get('retry-after'));
    if (kind === 'passing' && waitMs <= service.longestWaitMs) {
      if (response.status === 429) queue.slowDown(waitMs);
      throw new PassingProblem(message, waitMs);
    }
    const problem = new ProblemError(message);
    if (kind !== 'search') queue.refuse(problem);
    throw problem;
  });
}

/** Turns a snippet into plain text, because services mark up the matching words. */
function plain(snippet: string | null | undefined, limit: number): string {
  const text = (snippet ?? '').replaceAll(/<\/?(strong|b|em)>/g, '');
  return oneLine(
    text.replaceAll(/&(amp|lt|gt|quot|nbsp|#39|#x27);/g, (all, name: string) => ENTITIES[name] ?? all),
    limit,
  );
}
