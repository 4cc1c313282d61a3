import { z } from 'zod';
import type { Settings } from '../../../src-shared/settings/settings';
import { listSome, oneLine } from '../../../src-shared/text';

export const RESULT_COUNT = 8;

const resultsSchema = z.array(
  z.object({
    url: z.string(),
    title: z.string().nullish(),
    description: z.string().nullish(),
    content: z.string().nullish(),
  }),
);
const listedSchema = z.object({ results: resultsSchema }).transform(({ results }) => results);
/** Brave leaves `web` out when it found nothing. */
const braveSchema = z
  .object({ type: z.string().optional(), web: listedSchema.optional() })
  .refine(({ type, web }) => web !== undefined || type === 'search')
  .transform(({ web }) => web ?? []);

/** SearXNG answers with no results when its engines turn it away, and lists those engines with their causes. */
const blockedSchema = z.object({
  unresponsive_engines: z.array(z.tuple([z.string(), z.string()], z.unknown())).min(1),
});

export interface SearchService {
  id: 'brave' | 'tavily' | 'searxng';
  name: string;
  /** Identifies the account against which the service counts its limits. */
  account: string;
  key?: string;
  /** The time between two searches, until the service says otherwise. */
  spacingMs: number;
  /** The longest wait that is usual for this service's rate limit. */
  longestWaitMs: number;
  request(query: string): { url: URL; init: RequestInit };
  answer: z.ZodType<z.infer<typeof resultsSchema>>;
  /** The cure to show when the service answers 401, 403 or 422. */
  whenRefused: string;
  /** The cure to show when the service answers 429 and names no wait. It is set only if retrying would not help. */
  whenLimited?: string;
  /** Explains why an answer has no results, if the query is not the cause. */
  whyEmpty?(body: unknown): string | undefined;
}

/** Returns the service that the settings choose, or null when that service is not set up. */
export function chooseService({ search, searchUrl }: Settings['web'], saved: string | null): SearchService | null {
  const { BRAVE_API_KEY, BRAVE_SEARCH_API_KEY, TAVILY_API_KEY } = process.env;
  // Tavily's keys have a prefix, which keeps one service's key from being sent to the other.
  const isTavily = saved?.startsWith('tvly-');
  const braveKey = (!isTavily && saved) || BRAVE_API_KEY || BRAVE_SEARCH_API_KEY;
  const tavilyKey = (isTavily && saved) || TAVILY_API_KEY;
  switch (search) {
    case 'off':
      return null;
    case 'brave':
      return braveKey ? brave(braveKey, searchUrl) : null;
    case 'tavily':
      return tavilyKey ? tavily(tavilyKey, searchUrl) : null;
    case 'searxng':
      return searchUrl ? searxng(searchUrl) : null;
    case 'auto':
      if (searchUrl) return searxng(searchUrl);
      if (braveKey && !isTavily) return brave(braveKey, null);
      return tavilyKey ? tavily(tavilyKey, null) : null;
  }
}

function endpoint(base: string, path: string, query: Record<string, string> = {}): URL {
  const url = new URL(base);
  url.pathname = url.pathname.endsWith(path) ? url.pathname : url.pathname.replace(/\/*$/, path);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url;
}

/** `fetch` quotes a header that it rejects, so a key pasted with a line break would end up in an error. */
function forHeader(key: string): string {
  return key.replaceAll(/[^!-~]/g, '');
}

function brave(key: string, base: string | null): SearchService {
  return {
    id: 'brave',
    name: 'Brave Search',
    account: `${base} ${key}`,
    key,
    spacingMs: 1000,
    longestWaitMs: 30_000,
    request: (q) => ({
      url: endpoint(base ?? 'https://api.search.brave.com', '/res/v1/web/search', { q, count: String(RESULT_COUNT) }),
      init: { headers: { accept: 'application/json', 'x-subscription-token': forHeader(key) } },
    }),
    answer: braveSchema,
    whenRefused: 'Check the search key.',
  };
}

function tavily(key: string, base: string | null): SearchService {
  return {
    id: 'tavily',
    name: 'Tavily',
    account: `${base} ${key}`,
    key,
    spacingMs: 0,
    longestWaitMs: 60_000,
    request: (query) => ({
      url: endpoint(base ?? 'https://api.tavily.com', '/search'),
      init: {
        method: 'POST',
        headers: { 'content-type': 'application/json', authorization: `Bearer ${forHeader(key)}` },
        body: JSON.stringify({ query, max_results: RESULT_COUNT }),
      },
    }),
    answer: listedSchema,
    whenRefused: 'Check the search key.',
  };
}

function searxng(base: string): SearchService {
  return {
    id: 'searxng',
    name: 'SearXNG',
    account: base,
    spacingMs: 0,
    longestWaitMs: 30_000,
    request: (q) => ({ url: endpoint(base, '/search', { q, format: 'json' }), init: {} }),
    answer: listedSchema,
    whenRefused: "Add json to search.formats in that server's settings.yml.",
    whenLimited:
      'Its rate limiter turns programs away. Set server.limiter to false in its settings.yml, or add this computer to pass_ip in its limiter.toml.',
    whyEmpty(body) {
      const engines = blockedSchema
        .safeParse(body)
        .data?.unresponsive_engines.map(([name, cause]) => oneLine(`${name} (${cause})`, 80));
      return (
        engines &&
        `SearXNG found nothing, and these of its engines did not answer: ${listSome(engines)}. That does not show that nothing exists. Try again later, or have the user enable other engines on that server.`
      );
    },
  };
}
