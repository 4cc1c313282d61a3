import { EyeOff, FilePen, Globe, type LucideIcon, ShieldCheck, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import { endingOf } from '../../../src-shared/log/command-ending';
import { machineTitle } from '../../../src-shared/log/machine-words';
import { filesOfRun, type Run, type Verification } from '../../../src-shared/log/runs';
import { plural } from '../../../src-shared/text';

const MOST_LINES = 12;
const VERIFY_WORDS: Record<Verification['outcome'], string> = {
  passed: 'verify passed',
  failed: 'verify failed',
  already_failing: 'was failing already',
  could_not_run: 'could not run',
};

interface Line {
  icon: LucideIcon;
  text: string;
  outcome: string;
  bad?: boolean;
}

interface Props {
  run: Run;
  listsFiles?: boolean;
  /** With this, a verify on this computer says so too. */
  usesMachines?: boolean;
}

export function Evidence({ run, listsFiles = true, usesMachines }: Props): ReactNode {
  const { toolCalls, commands, fetched, written } = run.evidence;
  const { verification } = run.landing;
  const files = run.change ? filesOfRun(run) : written.map((path) => ({ path, status: 'written' }));
  const lists: Line[][] = [
    (listsFiles ? files : []).map(({ path, status }) => ({ icon: FilePen, text: path, outcome: status })),
    (run.change?.ignored ?? []).map((text) => ({ icon: EyeOff, text, outcome: 'ignored, not kept' })),
    (run.change?.notLanded ?? []).map((text) => ({ icon: EyeOff, text, outcome: 'ignored, not landed' })),
    commands.map((ran) => {
      const { words, failed } = endingOf(ran, run);
      return { icon: SquareTerminal, text: ran.command, outcome: words, bad: failed };
    }),
    fetched.map((text) => ({ icon: Globe, text, outcome: 'fetched' })),
    (verification ? [verification] : []).map(({ command, outcome, machine }) => ({
      icon: ShieldCheck,
      text: command,
      outcome: `${VERIFY_WORDS[outcome]}${machine || usesMachines ? ` on ${machineTitle(machine)}` : ''}`,
      bad: outcome !== 'passed',
    })),
  ];
  const hidden = lists.reduce((sum, list) => sum + Math.max(0, list.length - MOST_LINES), 0);

  return (
    <div className="text-xs">
      <p>
        {plural(toolCalls, 'tool call')} · {plural(files.length, 'file')} changed · {plural(commands.length, 'command')}
      </p>
      <ul>
        {lists
          .flatMap((list) => list.slice(-MOST_LINES))
          .map(({ icon: Icon, text, outcome, bad }, index) => (
            <li key={index} className="mt-1 flex items-start gap-1.5">
              <Icon className="mt-0.5 size-3 text-muted" />
              <span className="min-w-0 flex-1 font-mono wrap-anywhere whitespace-pre-wrap">{text}</span>
              <span className={`max-w-[40%] text-right ${bad ? 'text-bad' : 'text-muted'}`}>{outcome}</span>
            </li>
          ))}
      </ul>
      {hidden > 0 && <p className="mt-1 text-muted">And {hidden} more, in its transcript.</p>}
    </div>
  );
}
