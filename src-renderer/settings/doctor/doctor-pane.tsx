import { Check as Tick, Copy, Play, RotateCw, Square } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { type Check, checkNames, describeCheck, hasResult, tally } from '../../../src-shared/doctor';
import type { Settings } from '../../../src-shared/settings/settings';
import { useApp } from '../../app/app-store';
import { act } from '../../app/bridge';
import { Button } from '../../ui/button';
import { folderName } from '../../ui/format';
import { Notice } from '../../ui/notice';
import { CheckRow } from './check-row';
import { openFolder, startCheckup, stopCheckup, useDoctor } from './doctor-store';

export function DoctorPane({ settings }: { settings: Settings }): ReactNode {
  const { phase, checkup, problem } = useDoctor();
  const folder = useApp(openFolder);
  const project = checkup ? checkup.project : folder;
  const checks =
    checkup?.checks ??
    checkNames(project, settings).map((name): Check => ({
      name,
      state: 'waiting',
      detail: describeCheck(name).about,
    }));
  const finished = checkup && 'report' in checkup ? checkup : null;
  const status = {
    idle: finished && `${finished.isStopped ? 'Stopped: ' : ''}${tally(checks)}.`,
    running: `Checking: ${checks.filter(hasResult).length} of ${checks.length} done.`,
    stopping: 'Stopping…',
  }[phase];
  const list = useRef<HTMLUListElement>(null);
  // In a small window, the first failure may be out of sight.
  useEffect(() => {
    if (finished) list.current?.querySelector('[data-state=failed]')?.scrollIntoView({ block: 'nearest' });
  }, [finished]);

  return (
    <section aria-label="Doctor">
      <div className="sticky -top-5 z-10 -mx-6 -mt-5 flex items-center gap-1.5 bg-raised px-6 pt-5 pb-2.5">
        <div className="mr-auto min-w-0 pr-4">
          <h3 className="truncate text-base font-semibold" title={project ?? undefined}>
            {project ? `This computer and ${folderName(project)}` : 'This computer'}
          </h3>
          <p role="status" className="text-muted">
            {status ?? 'Each check does the real thing, in a scratch project that is then removed.'}
          </p>
        </div>
        {finished && <CopyReport report={finished.report} />}
        {/* One button serves all phases, so that it keeps the focus. */}
        <Button
          variant={phase === 'idle' && !finished ? 'primary' : 'plain'}
          icon={phase === 'idle' ? (finished ? RotateCw : Play) : Square}
          busy={phase === 'stopping'}
          onClick={() => (phase === 'idle' ? void startCheckup() : stopCheckup())}
        >
          {phase === 'idle' ? (finished ? 'Run again' : 'Run the checks') : 'Stop the checks'}
        </Button>
      </div>
      {problem && (
        <div className="mb-2.5">
          <Notice
            tone="bad"
            actions={<Button onClick={() => void startCheckup(null)}>Check only this computer</Button>}
          >
            {problem.message}
          </Notice>
        </div>
      )}
      <ul ref={list} aria-label="Checks" className="divide-y rounded-xl border">
        {checks.map((check) => (
          <CheckRow key={check.name} check={check} isPlanned={phase === 'idle' && !checkup} />
        ))}
      </ul>
      {checkup && <p className="mt-2 text-xs wrap-anywhere text-muted">{checkup.system}</p>}
    </section>
  );
}

function CopyReport({ report }: { report: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  return (
    <Button
      data-repeatable
      icon={copied ? Tick : Copy}
      title="The report leaves out secrets, your name and your paths."
      onClick={async () => setCopied((await act('app.copy', { text: report })).ok)}
      onBlur={() => setCopied(false)}
    >
      {copied ? 'Copied' : 'Copy report'}
    </Button>
  );
}
