import { z } from 'zod';
import type { Run, RunSpec } from '../../../src-shared/log/runs';
import { cutMiddle } from '../../../src-shared/text';
import type { ProjectFolder } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import type { Assigner } from './delegation/assigner';
import type { Parent } from './delegation/parent';
import { idsOf } from './delivery';
import { formatReports } from './reports';

const verdictSchema = z.object({ ranking: z.array(z.string()) });
/** The part of a judge's output schema that lists the attempts which it was shown. */
const judgeSchema = z.object({
  properties: z.object({ ranking: z.object({ items: z.object({ enum: z.array(z.string()) }) }) }),
});

/** Describes the run that ranks these attempts. The judge is shown each attempt's report and diff. */
export async function judgeSpec(
  assigner: Assigner,
  folder: ProjectFolder,
  parent: Parent,
  first: Run,
  candidates: readonly Run[],
): Promise<RunSpec> {
  const ids = idsOf(candidates);
  const share = Math.floor(parent.reportLimit() / candidates.length);
  const entries: string[] = [];
  for (const run of candidates) {
    const diff = run.change?.files.length ? await folder.diff(run.change) : '(no changes)';
    entries.push(
      `## Attempt ${run.id}\n${formatReports([run], Math.floor(share / 3))}\n${cutMiddle(diff, Math.floor((share * 2) / 3))}`,
    );
  }
  const task = {
    goal: `Rank these ${ids.length} attempts at one task, best first.`,
    context: [`The task:\n${first.goal}\n${first.context}`, ...entries].join('\n\n'),
    outputSchema: {
      type: 'object',
      required: ['ranking'],
      properties: {
        reasons: { type: 'string' },
        ranking: { type: 'array', items: { enum: ids }, minItems: ids.length, uniqueItems: true },
      },
    },
  };
  const spec = assigner.specOf(parent, task, assigner.findAgent('judge', ['read']));
  const { batchId, attachments, group } = first;
  return { ...spec, batchId, attachments, group: group && { ...group, kind: 'judge' } };
}

/** Returns the ids of the attempts in a judge's summary, best first. */
export function rankingIn(summary: string): string[] {
  return verdictSchema.parse(JSON.parse(summary)).ranking;
}

/** Whether this judge was shown all of these attempts as they are now. */
export function hasSeen(journal: Journal, judgeRun: Run, candidates: readonly Run[]): boolean {
  const shownAt = journal.eventsOf(judgeRun.id)[0]?.seq ?? 0;
  const shown = judgeSchema.safeParse(judgeRun.outputSchema).data?.properties.ranking.items.enum ?? [];
  return candidates.every(
    ({ id }) =>
      shown.includes(id) && !journal.eventsOf(id).some(({ type, seq }) => type === 'run_ended' && seq > shownAt),
  );
}
