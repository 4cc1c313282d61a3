import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { Check, PullRequestStatus, Remark } from '../../../src-shared/commands/pull-requests';
import type { Gh } from './gh';

const LONGEST_LOG = 15_000;
const THREADS = `query Threads($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $endCursor) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved isOutdated path line originalLine
        comments(first: 100) { nodes { id url body diffHunk author { login } } } }
    } } } }`;

/** An account that has been deleted has no author. */
const saidSchema = z.object({ id: z.string(), body: z.string(), author: z.object({ login: z.string() }).nullable() });
const blank = z.string().default('');

/** A check run has a name, a status and a conclusion. An older commit status has a context and a state. */
const checkSchema = z.object({
  name: blank,
  workflowName: blank,
  status: blank,
  conclusion: blank,
  detailsUrl: blank,
  context: blank,
  state: blank,
  targetUrl: blank,
  startedAt: blank,
});

const viewSchema = z.object({
  title: z.string(),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  isDraft: z.boolean(),
  mergeable: z.string(),
  statusCheckRollup: z.array(checkSchema).nullable(),
  reviews: z.array(saidSchema.extend({ state: z.string() })),
  comments: z.array(saidSchema.extend({ url: z.string(), isMinimized: z.boolean().default(false) })),
});

const threadSchema = z.object({
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  path: z.string(),
  line: z.number().nullable(),
  originalLine: z.number().nullable(),
  comments: z.object({ nodes: z.array(saidSchema.extend({ url: z.string(), diffHunk: z.string() })) }),
});

const CHECK_STATES: Record<string, Check['state']> = {
  SUCCESS: 'passed',
  NEUTRAL: 'skipped',
  SKIPPED: 'skipped',
  STALE: 'skipped',
  FAILURE: 'failed',
  ERROR: 'failed',
  TIMED_OUT: 'failed',
  CANCELLED: 'failed',
  ACTION_REQUIRED: 'failed',
  STARTUP_FAILURE: 'failed',
};
const STATES = { OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' } as const;
const VERDICTS: Record<string, Remark['verdict']> = { APPROVED: 'approved', CHANGES_REQUESTED: 'changes_requested' };

/** Reads the checks and comments of the pull request at this address. */
export async function statusOf(gh: Gh, url: string): Promise<PullRequestStatus> {
  const { host, owner, name, rest } = partsOf(url);
  const variables = [`--raw-field=owner=${owner}`, `--raw-field=name=${name}`, `--field=number=${Number(rest[1])}`];
  const each = '--jq=.data.repository.pullRequest.reviewThreads.nodes[]';
  const [viewed, threads] = await Promise.all([
    gh(['pr', 'view', url, `--json=${viewSchema.keyof().options.join()}`]),
    gh(['api', 'graphql', `--hostname=${host}`, '--paginate', `--raw-field=query=${THREADS}`, ...variables, each]),
  ]);
  const view = viewSchema.parse(JSON.parse(viewed));
  const reviews = view.reviews
    .filter(({ state, body }) => state !== 'PENDING' && state !== 'DISMISSED' && (body.trim() || VERDICTS[state]))
    .map((review) => ({ id: review.id, url, verdict: VERDICTS[review.state], messages: [toMessage(review)] }));
  const comments = view.comments
    .filter(({ isMinimized }) => !isMinimized)
    .map((comment) => ({ id: comment.id, url: comment.url, messages: [toMessage(comment)] }));
  return {
    title: view.title,
    state: view.state === 'OPEN' && view.isDraft ? 'draft' : STATES[view.state],
    hasConflicts: view.mergeable === 'CONFLICTING',
    checks: latestChecks(view.statusCheckRollup ?? []),
    remarks: [...reviews, ...threads.split('\n').filter(Boolean).flatMap(remarkOfThread), ...comments],
  };
}

/** Returns the log of a job of GitHub Actions as far as its last error, or null for a check of another service. */
export async function logOf(gh: Gh, pullRequest: string, check: Check): Promise<string | null> {
  const { host, owner, name } = partsOf(pullRequest);
  const isOnForge = check.url !== null && new URL(check.url).host === host;
  const job = isOnForge && /\/actions\/runs\/\d+\/jobs?\/(\d+)/.exec(check.url ?? '')?.[1];
  if (!job) return null;
  const request = ['api', `--hostname=${host}`, `repos/${owner}/${name}/actions/jobs/${job}/logs`];
  // A recent `gh` prints a log that has colours only with this flag, which an older one does not know.
  const raw = await gh([...request, '--allow-escape-sequences']).catch(() => gh(request));
  const lines = stripVTControlCharacters(raw)
    .split(/\r?\n/)
    .map((line) => line.replace(/^\uFEFF?\d{4}-\S+Z /, ''));
  // After the last error, a log holds only the runner's cleaning up.
  const end = lines.findLastIndex((line) => line.startsWith('##[error]')) + 1 || lines.length;
  return lines.slice(0, end).join('\n').slice(-LONGEST_LOG).toWellFormed();
}

function partsOf(url: string): { host: string; owner: string; name: string; rest: string[] } {
  const { host, pathname } = new URL(url);
  const [, owner = '', name = '', ...rest] = pathname.split('/');
  return { host, owner, name, rest };
}

function toMessage({ author, body }: z.infer<typeof saidSchema>): Remark['messages'][number] {
  return { author: author?.login || 'ghost', text: body };
}

/** A check that was run again is listed once for each run, and only its latest counts. */
function latestChecks(listed: readonly z.infer<typeof checkSchema>[]): Check[] {
  const checks = listed.map((check) => {
    const name = [check.workflowName, check.name || check.context].filter(Boolean).join(' / ');
    const result = check.conclusion || check.state || check.status;
    const link = check.detailsUrl || check.targetUrl;
    const state = CHECK_STATES[result] ?? 'running';
    return {
      // A run that waits has no start yet, and is the latest.
      began: state === 'running' ? 'Z' : check.startedAt,
      check: {
        id: `${name} ${link} ${check.startedAt}`,
        name,
        state,
        detail: result.toLowerCase().replaceAll('_', ' '),
        url: /^https?:$/.test(URL.parse(link)?.protocol ?? '') ? link : null,
      },
    };
  });
  const oldestFirst = checks.toSorted((a, b) => a.began.localeCompare(b.began));
  return [...new Map(oldestFirst.map(({ check }) => [check.name, check])).values()];
}

function remarkOfThread(json: string): Remark[] {
  const { isResolved, isOutdated, path, line, originalLine, comments } = threadSchema.parse(JSON.parse(json));
  const [first, last] = [comments.nodes[0], comments.nodes.at(-1)];
  if (isResolved || !first || !last) return [];
  const place = { path, line: line ?? originalLine, isOutdated, hunk: first.diffHunk };
  return [{ id: last.id, url: first.url, place, messages: comments.nodes.map(toMessage) }];
}
