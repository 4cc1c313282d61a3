import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';

export const TOKEN = 'stand-in-token';
const THREADS_IN_A_PAGE = 2;

export interface Pull {
  number: number;
  url: string;
  title: string;
  body: string;
  baseRefName: string;
  headRefName: string;
  headRepositoryOwner: { login: string };
  isCrossRepository: boolean;
  isDraft: boolean;
  state: 'OPEN' | 'MERGED' | 'CLOSED';
  mergeable: string;
  /** These hold nodes of GitHub's GraphQL schema. */
  checks: object[];
  reviews: object[];
  comments: object[];
  threads: object[];
}

export interface GitHub {
  pulls: Pull[];
  /** The logs of jobs, by their ids. */
  logs: Record<string, string>;
  /** While this is set, a new pull request is refused with it. */
  refusal: string | null;
  close(): Promise<void>;
}

const connection = (nodes: object[]) => ({ nodes, totalCount: nodes.length, pageInfo: { hasNextPage: false } });

/** Stands in for GitHub's API on a socket, as far as `gh` uses it for the pull requests of acme/shop. */
export async function startGitHub(socket: string, hasBranch: (name: string) => boolean): Promise<GitHub> {
  const url = 'https://github.com/acme/shop';
  const repository = { id: 'R_1', name: 'shop', owner: { login: 'acme' }, defaultBranchRef: { name: 'main' } };

  function create({ title, body, baseRefName, headRefName: from, draft }): object {
    const [headRefName, login = 'acme'] = from.split(':').toReversed();
    const missing = hasBranch(headRefName) ? null : "Head sha can't be blank, Head ref must be a branch";
    const message = state.refusal ?? missing;
    if (message) return { errors: [{ type: 'UNPROCESSABLE', path: ['createPullRequest'], message }] };
    const number = state.pulls.length + 12;
    state.pulls.push({
      number,
      url: `${url}/pull/${number}`,
      title,
      body,
      baseRefName,
      headRefName,
      headRepositoryOwner: { login },
      isCrossRepository: login !== 'acme',
      isDraft: draft,
      state: 'OPEN',
      mergeable: 'MERGEABLE',
      checks: [],
      reviews: [],
      comments: [],
      threads: [],
    });
    return { data: { createPullRequest: { pullRequest: { id: `PR_${number}`, url: `${url}/pull/${number}` } } } };
  }

  function answer({ query, variables }): object {
    const found = (fields: object) => ({ data: { repository: fields } });
    const pull = state.pulls.find(({ number }) => number === (variables.pr_number ?? variables.number));
    const nodeOf = ({ checks, reviews, comments, ...fields }: Pull) => ({
      ...fields,
      statusCheckRollup: { nodes: [{ commit: { statusCheckRollup: { contexts: connection(checks) } } }] },
      reviews: connection(reviews),
      comments: connection(comments),
    });
    const operation = /\b(?:query|mutation) (\w+)/.exec(query)?.[1];
    switch (operation) {
      case 'RepositoryInfo':
        return found({ ...repository, nameWithOwner: 'acme/shop', url, viewerPermission: 'WRITE' });
      case 'PullRequestList':
      case 'PullRequestForBranch': {
        const head = variables.headBranch ?? variables.headRefName;
        const open = state.pulls.filter((each) => each.state === 'OPEN' && each.headRefName === head);
        return found({ pullRequests: connection(open.map(nodeOf)), defaultBranchRef: repository.defaultBranchRef });
      }
      case 'PullRequestCreate':
        return create(variables.input);
      case 'PullRequestByNumber':
        return found({ pullRequest: pull && nodeOf(pull) });
      case 'Threads': {
        const from = Number(variables.endCursor ?? 0);
        const to = from + THREADS_IN_A_PAGE;
        const pageInfo = { hasNextPage: to < pull.threads.length, endCursor: String(to) };
        return found({ pullRequest: { reviewThreads: { pageInfo, nodes: pull.threads.slice(from, to) } } });
      }
      default:
        return { errors: [{ message: `The stand-in does not know ${operation}` }] };
    }
  }

  async function respond(request: IncomingMessage): Promise<[number, string | object]> {
    if (request.headers.authorization !== `token ${TOKEN}`) return [401, { message: 'Bad credentials' }];
    if (request.url === '/graphql') return [200, answer(JSON.parse(await text(request)))];
    const log = state.logs[/^\/repos\/acme\/shop\/actions\/jobs\/(\d+)\/logs$/.exec(request.url)?.[1]];
    return log === undefined ? [404, { message: 'Not Found' }] : [200, log];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await respond(request);
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json' });
    response.end(isText ? body : JSON.stringify(body));
  });
  const state: GitHub = { pulls: [], logs: {}, refusal: null, close: () => server[Symbol.asyncDispose]() };
  await once(server.listen(socket), 'listening');
  return state;
}

export function checkRun(name: string, conclusion: string | null, job: number): object {
  return {
    __typename: 'CheckRun',
    name,
    checkSuite: { workflowRun: { workflow: { name: 'CI' } } },
    status: conclusion ? 'COMPLETED' : 'IN_PROGRESS',
    conclusion,
    startedAt: new Date(Date.UTC(2027, 0, 1, 0, job)).toISOString(),
    detailsUrl: `https://github.com/acme/shop/actions/runs/1/job/${job}`,
  };
}

export function comment(id: string, login: string | null, body: string): object {
  return { id, url: `https://github.com/acme/shop/pull/12#${id}`, body, author: login && { login } };
}

export function thread(path: string, line: number, comments: object[], rest: object = {}): object {
  const nodes = comments.map((each) => ({ ...each, diffHunk: `@@ -1 +1 @@\n+line ${line} of ${path}` }));
  return { isResolved: false, isOutdated: false, path, line, originalLine: line, comments: { nodes }, ...rest };
}
