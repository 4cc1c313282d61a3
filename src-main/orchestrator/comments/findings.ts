import { z } from 'zod';
import { type AgentReview, type Finding, SEVERITIES } from '../../../src-shared/comments';
import type { Reviewed } from '../../../src-shared/log/comments';
import type { EventOf } from '../../../src-shared/log/events';
import type { Run } from '../../../src-shared/log/runs';
import type { ProjectFolder } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import { linesDone } from './authors';
import { quoteOf } from './lines';

/** A path or a line that is wrong or missing is no reason to refuse an answer, because the finding may still be right. */
export const answerSchema = z.looseObject({
  findings: z.array(
    z.looseObject({
      path: z.string().nullish().describe('From the top of your folder'),
      line: z.number().nullish().describe('As the file in your folder numbers it'),
      endLine: z.number().nullish(),
      severity: z.enum(SEVERITIES),
      text: z.string().min(1).describe('What goes wrong and when, and the smallest fix'),
    }),
  ),
  notReviewed: z.string().nullish().describe('What you did not review, if anything'),
});
type Reported = z.infer<typeof answerSchema>['findings'][number];

export interface Located {
  finding: Finding;
  change: Reviewed;
}

interface Answer {
  findings: Located[];
  notReviewed: string;
}

/** An answer never changes, and the window asks for all notes whenever one of them does. */
const answers = new WeakMap<EventOf<'run_ended'>, Answer>();

/**
 * Returns the latest review of each change, and the findings of the latest one that gave an answer. A review that is
 * under way, or has failed, thus leaves the earlier findings in place.
 */
export async function latestReviews(
  journal: Journal,
  folder: ProjectFolder,
): Promise<{ reviews: AgentReview[]; findings: Located[] }> {
  const reviews: AgentReview[] = [];
  const findings: Located[] = [];
  const [reviewed, answered] = [new Set<string>(), new Set<string>()];
  for (const run of journal.runsWhere((each) => each.reviews !== undefined).toReversed()) {
    const ids = new Set(run.reviews?.changes.map(({ id }) => id));
    if (ids.isSubsetOf(answered)) continue;
    const answer = await answerOf(journal, folder, run);
    const own = answer?.findings.filter(({ change }) => !answered.has(change.id)) ?? [];
    const changeIds = [...ids.difference(reviewed)];
    if (changeIds.length > 0)
      reviews.push({ runId: run.id, changeIds, found: own.length, notReviewed: answer?.notReviewed ?? '' });
    findings.push(...own);
    for (const id of ids) reviewed.add(id);
    for (const id of answer ? ids : []) answered.add(id);
  }
  return { reviews, findings };
}

async function answerOf(journal: Journal, folder: ProjectFolder, { id, reviews }: Run): Promise<Answer | undefined> {
  const ended = journal
    .eventsOf(id)
    .filter((event) => event.type === 'run_ended')
    .findLast(({ state }) => state === 'completed');
  if (!ended || !reviews) return undefined;
  const known = answers.get(ended);
  if (known) return known;

  const { findings: reported, notReviewed } = answerSchema.parse(JSON.parse(ended.summary));
  const byPath = await changesByPath(folder, reviews.changes);
  const findings: Located[] = [];
  for (const [index, each] of reported.entries()) {
    const path = pathMeant(each.path ?? '', [...byPath.keys()]);
    const place = await placeOf(folder, reviews.tree, path, each);
    const change = await changeOf(folder, byPath.get(path) ?? reviews.changes.slice(0, 1), place);
    const { severity, text, line: namedLine = null } = each;
    const finding = { ...place, id: `${id}-${ended.seq}-${index}`, severity, text, namedLine };
    if (change) findings.push({ change, finding: { ...finding, changeId: change.id } });
  }
  const answer = { findings, notReviewed: notReviewed ?? '' };
  answers.set(ended, answer);
  return answer;
}

async function changesByPath(folder: ProjectFolder, changes: readonly Reviewed[]): Promise<Map<string, Reviewed[]>> {
  const byPath = new Map<string, Reviewed[]>();
  for (const change of changes) {
    for (const { change: trees, paths } of change.work) {
      const written = paths ?? (await folder.files(trees)).map(({ path }) => path);
      for (const path of written) byPath.set(path, [...(byPath.get(path) ?? []), change]);
    }
  }
  return byPath;
}

/** Models write a path with `./`, with a diff's `b/`, with backslashes, or from the root of the disk. */
function pathMeant(named: string, changed: readonly string[]): string {
  if (changed.includes(named)) return named;
  const path = named.trim().replaceAll('\\', '/').replace(/^\.\//, '');
  const lead = /^[ab]\//.test(path) ? path.slice(2) : path;
  const isAbsolute = /^(\/|\w:)/.test(path);
  const fitting = changed.filter((each) => each === lead || (isAbsolute && path.endsWith(`/${each}`)));
  return fitting.toSorted((a, b) => b.length - a.length)[0] ?? path;
}

type Place = Pick<Finding, 'path' | 'lines' | 'quote'>;

async function placeOf(folder: ProjectFolder, tree: string, path: string, reported: Reported): Promise<Place> {
  const start = reported.line ?? 0;
  const blob = Number.isInteger(start) && start > 0 && !path.includes('\0') && (await folder.blobAt(tree, path));
  // A range that ends outside the file still has a first line.
  for (const end of [Math.max(start, Math.floor(reported.endLine ?? 0)), start]) {
    const lines = blob && ({ side: 'new', blob, start, end } as const);
    const quote = lines && (await quoteOf(folder, lines));
    if (lines && quote) return { path, lines, quote };
  }
  return { path, lines: null, quote: '' };
}

/** Of several changes to one file, returns the last that wrote one of these lines. */
async function changeOf(
  folder: ProjectFolder,
  changes: readonly Reviewed[],
  { path, lines }: Place,
): Promise<Reviewed | undefined> {
  if (!lines || changes.length === 1) return changes[0];
  for (const change of changes.toReversed()) {
    for (const work of change.work) {
      if ((await linesDone(folder, { path, lines }, 'wrote', work)).length > 0) return change;
    }
  }
  return changes[0];
}
