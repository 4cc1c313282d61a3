import type { ReactNode } from 'react';
import { onMachine } from '../../src-shared/log/machine-words';
import { isUnjudged, isUnlanded, isUnverified, type Run, type Verification } from '../../src-shared/log/runs';
import { listSome } from '../../src-shared/text';
import { CodeSpans } from '../ui/code-spans';
import { Fold } from '../ui/fold';
import { Notice } from '../ui/notice';
import { Output } from '../ui/output';
import { CureButton } from './cure-button';
import { describeNotLanded, isFlaky, standingOf } from './landing-view';
import { PartNotes } from './partial/part-notes';

/** Says why a run's work has not landed, or what to do now that it has. The children go above verify's long output. */
export function LandingNotes({ run, children }: { run: Run; children?: ReactNode }): ReactNode {
  const { landing } = run;
  const { state, conflicts = [], note, held, warning, verification, together } = landing;
  const lines = [
    warning,
    state === 'conflict' &&
      `It conflicts with changes to ${listSome(conflicts) || 'the folder'}. Your files are as they were.`,
    standingOf(run) !== 'ruled_out' &&
      (note ?? (held && isUnlanded(run) && 'The work that it built on was discarded or undone.')),
    describeNotLanded(run),
  ].filter(Boolean);
  const warns =
    state === 'conflict' || state === 'verify_failed' || held || warning || isUnverified(landing) || isFlaky(run);

  return (
    <>
      {lines.length > 0 && (
        <Notice
          tone={warns ? 'warn' : 'info'}
          actions={isUnjudged(landing) && <CureButton verification={verification} runIds={[run.id]} />}
        >
          <CodeSpans text={lines.join('\n')} />
        </Notice>
      )}
      {children}
      <PartNotes run={run} />
      {verification?.output && (verification.outcome !== 'passed' || isFlaky(run)) && (
        <Fold id={`verify-${run.id}`} startsOpen={state === 'verify_failed'} summary={titleOf(verification, !note)}>
          <Output label="Output of the verify command" follow>
            {verification.output}
          </Output>
        </Fold>
      )}
      {together?.output && together.output !== verification?.output && (
        <Fold id={`together-${run.id}`} summary="Output with the other changes">
          <Output label="Output with the other changes" follow>
            {together.output}
          </Output>
        </Fold>
      )}
    </>
  );
}

/** Older journals have no note, so there only this title says that the command also failed without the change. */
function titleOf({ outcome, cause, command, setup, machine }: Verification, isAlone: boolean): ReactNode {
  const lead = outcome === 'passed' ? 'Output of the failed run of' : 'Output of';
  return (
    <span className="truncate">
      {outcome === 'already_failing' && isAlone ? 'It failed before this change too:' : lead}{' '}
      <code className="text-xs">{cause === 'set_up_failed' ? setup : command}</code>
      {onMachine(machine)}
    </span>
  );
}
