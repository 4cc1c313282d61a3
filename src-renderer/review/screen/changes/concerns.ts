import { endingOf } from '../../../../src-shared/log/command-ending';
import { quotedName } from '../../../../src-shared/log/run-names';
import { filesOfRun, isActive, isGivenUp, isUnlanded, type Run } from '../../../../src-shared/log/runs';
import { listSome } from '../../../../src-shared/text';
import { hasUnverified, isFlaky, standingOf } from '../../landing-view';
import type { Overlap } from '../../overlaps';

/** The reasons for which a run needs a look, with the most pressing first. */
export const CONCERNS = {
  conflict: 'Conflict',
  verify_failed: 'Verify failed',
  held: 'Held',
  unverified: 'Unverified',
  unfinished: 'Did not finish',
  tests_failed: 'Tests failed',
  overlap: 'Overlap',
  flaky: 'Flaky verify',
  untested: 'No tests run',
};

export interface Concern {
  kind: keyof typeof CONCERNS;
  /** This is absent where the landing's own notes say why. */
  why?: string;
}

const TESTING = /\b(tests?|specs?|check|verify|[a-z]*unit|(c|py|vi|unit|next|go)test|jest|mocha|rspec|tox|nox)\b/i;
/** These programs may name a test's file, but do not run it. */
const NOT_RUNNING =
  /^\s*(\[|(cat|cd|chmod|cp|diff|echo|find|git|grep|head|ls|mkdir|mv|printf|rg|rm|sed|tail|tee|test|touch|wc)\b)/;
const NOT_CODE = /\.(md|markdown|txt|rst|adoc|png|jpe?g|gif|webp|svg|ico)$/i;

/** Guesses from a command's words whether it runs tests. The text that a command writes to a file does not count. */
function runsTests(command: string): boolean {
  const programs = command.replace(/<<-?\s*['"]?(\w+)[^]*?\n\s*\1\b/g, '').split(/[;&|\n]+/);
  return programs.some((program) => TESTING.test(program) && !NOT_RUNNING.test(program));
}

function aboutTests(run: Run): Concern | null {
  if (run.landing.verification) return null;
  const last = run.evidence.commands.findLast(({ command }) => runsTests(command));
  if (last) {
    const { words, failed } = endingOf(last, run);
    return failed ? { kind: 'tests_failed', why: `Its last test command did not pass (${words}).` } : null;
  }
  if (filesOfRun(run).every(({ path }) => NOT_CODE.test(path))) return null;
  return { kind: 'untested', why: 'None of its commands looks like a test, and verify has not checked it.' };
}

function aboutOverlaps(run: Run, overlaps: readonly Overlap[]): Concern | null {
  if (overlaps.length === 0) return null;
  const others = new Set(overlaps.flatMap(({ runs }) => runs).filter(({ id }) => id !== run.id));
  const names = [...others].map((other) => quotedName(other, 40));
  const paths = overlaps.map(({ path }) => path);
  return { kind: 'overlap', why: `${listSome(paths, 3)} also changed in ${listSome(names, 3)}, so they may conflict.` };
}

/** Returns why a run needs a look. `overlaps` are those that the run has a part in. */
export function concernsOf(run: Run, overlaps: readonly Overlap[]): Concern[] {
  if (isActive(run) || isGivenUp(run)) return [];
  const standing = standingOf(run);
  const concerns: (Concern | false | null)[] = [
    (standing === 'conflict' || standing === 'verify_failed') && { kind: standing },
    ['held', 'warned', 'unjudged'].includes(standing) && { kind: 'held' },
    !isUnlanded(run) && hasUnverified(run) && { kind: 'unverified' },
    run.state !== 'completed' && { kind: 'unfinished', why: run.reason ?? 'Its work may be only partly done.' },
    aboutOverlaps(run, overlaps),
    isFlaky(run) && { kind: 'flaky' },
    aboutTests(run),
  ];
  return concerns.filter((concern) => !!concern).sort((a, b) => urgencyOf(a) - urgencyOf(b));
}

/** A lower number is more pressing. */
export function urgencyOf(concern: Concern | undefined): number {
  const kinds = Object.keys(CONCERNS);
  return concern ? kinds.indexOf(concern.kind) : kinds.length;
}
