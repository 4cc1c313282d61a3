import type { ReactNode } from 'react';
import { awaitsReview, type Run, type Selected } from '../../../src-shared/log/runs';
import { describeLandedParts, describeSelected } from '../../../src-shared/log/selected-words';
import { Button } from '../../ui/button';
import { CodeSpans } from '../../ui/code-spans';
import { Fold } from '../../ui/fold';
import { Notice } from '../../ui/notice';
import { Output } from '../../ui/output';
import { keepPlace } from '../keep-place';
import { landSelection } from './land-selected';
import { isRunsChange } from './selection-store';

const CURES: Partial<Record<Selected['state'], { label: string; side?: 'user' | 'subagent'; anyway?: boolean }[]>> = {
  verify_failed: [{ label: 'Land that part anyway', anyway: true }],
  conflict: [
    { label: 'Land that part with my lines', side: 'user' },
    { label: "Land that part with the subagent's", side: 'subagent' },
  ],
};

/** Says what the folder has of work whose rest still waits, and why a selected part has not landed. */
export function PartNotes({ run }: { run: Run }): ReactNode {
  const { selected } = run.landing;
  const landed = describeLandedParts(run);
  const latest = selected?.state === 'landed' ? selected : undefined;
  const passed = latest?.verification?.outcome === 'passed' && 'Verify passed without the rest.';
  return (
    <>
      {landed && (
        <Notice tone={run.landed.some(({ unverified }) => unverified) ? 'warn' : 'info'}>
          <CodeSpans text={[landed, passed, latest?.note].filter(Boolean).join(' ')} />
        </Notice>
      )}
      {selected && awaitsReview(run) && isRunsChange(run, selected.change) && <Refusal run={run} selected={selected} />}
    </>
  );
}

function Refusal({ run, selected }: { run: Run; selected: Selected }): ReactNode {
  const { state, change, files, verification } = selected;
  const words = describeSelected(selected);
  if (!words) return null;
  const cures = CURES[state]?.map(({ label, ...options }) => (
    <Button
      key={label}
      disabled={run.activity !== null}
      onClick={(event) => {
        keepPlace(event);
        return landSelection({ runId: run.id, selection: { change, files }, ...options });
      }}
    >
      {label}
    </Button>
  ));
  return (
    <>
      <Notice tone="warn" actions={cures}>
        <CodeSpans text={words} />
      </Notice>
      {verification?.output && (
        <Fold
          id={`verify-part-${run.id}`}
          startsOpen
          summary={`Output of verify on the selected part${verification.machine ? `, run on ${verification.machine}` : ''}`}
        >
          <Output label="Output of verify on the selected part" follow>
            {verification.output}
          </Output>
        </Fold>
      )}
    </>
  );
}
