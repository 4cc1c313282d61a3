import { z } from 'zod';
import { oneLine } from '../../../src-shared/text';
import { isPassingStatus } from '../../common/retrying';
import type { SearchService } from './search-services';

export const CHECK_ADDRESS = 'Check its address in Settings → Integrations (web.searchUrl in settings.json).';
const USED_UP =
  "The plan's searches are used up, so searching again will not help. The user can raise the plan's limit, or choose another service in Settings → Integrations.";

/** Reads an error in Brave's form, in Tavily's two forms, or in SearXNG's. */
const errorSchema = z.union([
  z.object({ error: z.object({ code: z.string(), detail: z.string().default('') }) }).transform(({ error }) => error),
  z.object({ detail: z.object({ error: z.string() }) }).transform(({ detail }) => ({ code: '', detail: detail.error })),
  z.object({ detail: z.string() }).transform(({ detail }) => ({ code: '', detail })),
  z.object({ error: z.string() }).transform(({ error }) => ({ code: '', detail: error })),
]);

interface Refusal {
  message: string;
  /** Whether the refusal is temporary, holds for every search of this account, or is about this search alone. */
  kind: 'passing' | 'account' | 'search';
}

/** Describes a failed answer in the service's own words, and adds the cure. */
export function refusalOf(service: SearchService, { status, headers }: Response, body: unknown): Refusal {
  const { code = '', detail = '' } = errorSchema.safeParse(body).data ?? {};
  const said = oneLine(service.key ? detail.replaceAll(service.key, '…') : detail, 300).replace(/\.$/, '');
  const refusal = (kind: Refusal['kind'], cure: string): Refusal => ({
    kind,
    message: `${service.name} answered HTTP ${status}${said && `: ${said}`}. ${cure}`,
  });
  if ([402, 432, 433].includes(status) || /QUOTA|USAGE_LIMIT/.test(code)) return refusal('account', USED_UP);
  if (status === 429) {
    return service.whenLimited && !headers.has('retry-after')
      ? refusal('account', service.whenLimited)
      : refusal('passing', 'Its rate limit is reached. Try again later.');
  }
  // Brave answers 422 both to a wrong key and to a query that is too long.
  if (status === 400 || code === 'VALIDATION') return refusal('search', 'Try a shorter or simpler query.');
  if ([401, 403, 422].includes(status)) return refusal('account', service.whenRefused);
  if (status < 400 || status === 404) return refusal('account', CHECK_ADDRESS);
  return refusal(isPassingStatus(status) ? 'passing' : 'search', 'Try again later.');
}
