import type { Description } from '../../../src-shared/commands/pull-requests';
import { runName } from '../../../src-shared/log/run-names';
import { landedInProject } from '../../../src-shared/log/runs';
import { ProblemError, problemOf } from '../../../src-shared/problem';
import { cutMiddle, oneLine } from '../../../src-shared/text';
import type { Models } from '../../models/models';
import { commitsOver } from '../../worktrees/user-git/push';
import type { UserGit } from '../../worktrees/user-git/user-git';
import { type Drafter, draftText } from '../conversation/draft-text';
import { asUser } from '../projects/as-user';
import system from './describe.md?raw';
import { currentBranch } from './publish';
import { verifySummary } from './verify-summary';

const TEMPLATE = /^(\.github\/|docs\/)?pull_request_template\.(md|txt)$/i;
/** The reports share about this many characters, so that the first few of a hundred do not crowd out the rest. */
const ROOM_FOR_REPORTS = 40_000;

/** Drafts a pull request's title and description from the requests, the reports, the commits and the verify result. */
export async function describePullRequest(
  drafter: Drafter,
  models: Models,
  { remote, base }: { remote: string; base: string },
  signal: AbortSignal,
): Promise<Description> {
  const { journal, project } = drafter;
  const [{ subjects }, template] = await asUser(project.dir, signal, async (git) => {
    const branch = await currentBranch(git);
    return Promise.all([commitsOver(git, { branch, remote, base }), templateOf(git)]);
  });
  const landed = journal.runsWhere((run) => landedInProject(run).length > 0);
  const reports = landed.map(
    (run) => `- ${runName(run)}: ${oneLine(run.summary, Math.max(200, Math.floor(ROOM_FOR_REPORTS / landed.length)))}`,
  );
  const commits = subjects.toReversed().map((subject) => `- ${subject}`);
  const said = journal.eventsOf(null);
  const requests = said.flatMap((event) => (event.type === 'message' && event.origin === 'user' ? [event.text] : []));
  const answer = said.findLast((event) => event.type === 'reply')?.reply.text ?? '';
  const verify = verifySummary(journal.events, project.commands()?.command ?? null);
  const withVerify = (text: string): string => `${text.trim()}\n\n**Verify:** ${verify}`.trim();
  const prompt = Object.entries({
    requests: cutMiddle(requests.join('\n\n'), 6000),
    commits: commits.join('\n'),
    reports: reports.join('\n'),
    answer: cutMiddle(answer, 4000),
    verify,
    template: cutMiddle(template, 4000),
  })
    .flatMap(([name, text]) => (text ? [`<${name}>\n${text}\n</${name}>`] : []))
    .join('\n\n');
  try {
    const text = await draftText(drafter, models, { system, prompt: `Draft the pull request.\n\n${prompt}`, signal });
    const [first = '', ...rest] = text.split('\n');
    const title = first.replace(/^[#*\s]*(title:[*\s]*)?/i, '').replace(/\*+$/, '');
    return { title: oneLine(title, 200), body: withVerify(rest.join('\n')) };
  } catch (error) {
    if (signal.aborted || !(error instanceof ProblemError)) throw error;
    const title = oneLine(subjects.length === 1 ? (subjects[0] ?? '') : (requests[0] ?? ''), 72);
    return { title, body: withVerify((reports.length > 0 ? reports : commits).join('\n')), problem: problemOf(error) };
  }
}

async function templateOf(git: UserGit): Promise<string> {
  const { stdout } = await git(['ls-tree', '--full-tree', '--name-only', '-z', 'HEAD', '--', '.', '.github/', 'docs/']);
  const path = stdout.split('\0').find((name) => TEMPLATE.test(name));
  return path ? (await git(['cat-file', 'blob', `HEAD:${path}`])).stdout : '';
}
