import { ProblemError } from '../../../src-shared/problem';
import { cutMiddle } from '../../../src-shared/text';
import type { Journal } from '../conversation/journal';

const MOST_OUTPUT = 8000;

/** Returns the message that asks the main agent to mend the latest commit. Throws unless a hook refused that commit. */
export function handOverText(journal: Journal): string {
  const last = journal.events.findLast(({ type }) => type === 'commit_failed' || type === 'committed');
  if (last?.type !== 'commit_failed' || last.cause !== 'hook')
    throw new ProblemError('No hook has refused the latest commit, so there is nothing to hand over.');
  const output = cutMiddle(last.output || 'It printed nothing.', MOST_OUTPUT).replaceAll(/^/gm, '    ');
  return `A git hook refused the commit "${last.subject}". Fix what it reports in the files. Do not commit, and do not change or skip the hook. It printed:\n\n${output}`;
}
