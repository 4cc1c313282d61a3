import { Circle, CircleCheck, CircleMinus, CircleX, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Check, describeCheck, STATE_WORDS } from '../../../src-shared/doctor';
import { Button } from '../../ui/button';
import { CodeSpans } from '../../ui/code-spans';
import { Output } from '../../ui/output';
import { openSettings, TAB_OF_FIX } from '../settings-store';

export const CHECK_LOOKS = {
  waiting: { icon: Circle, color: 'text-muted', motion: 'opacity-40' },
  running: { icon: LoaderCircle, color: 'text-accent', motion: 'motion-safe:animate-spin' },
  passed: { icon: CircleCheck, color: 'text-good', motion: '' },
  failed: { icon: CircleX, color: 'text-bad', motion: '' },
  untried: { icon: CircleMinus, color: 'text-warn', motion: '' },
};

/** `isPlanned` marks a row that only says what a check will do. */
export function CheckRow({ check, isPlanned }: { check: Check; isPlanned: boolean }): ReactNode {
  const { name, state, detail, cures, output, fix } = check;
  const { title } = describeCheck(name);
  const { icon: Icon, color, motion } = CHECK_LOOKS[state];
  const tab = fix && fix !== 'folder' ? TAB_OF_FIX[fix] : null;
  return (
    <li
      aria-label={title}
      data-state={state}
      className="grid scroll-mt-20 grid-cols-[auto_7.5rem_minmax(0,1fr)_auto] gap-x-2.5 px-3.5 py-1.5"
    >
      <Icon className={`mt-0.75 ${color} ${motion}`} />
      <span className="font-medium wrap-anywhere">{title}</span>
      <p className={`text-xs leading-5 wrap-anywhere ${state === 'failed' ? '' : 'text-muted'}`}>
        <CodeSpans text={detail} />
      </p>
      <span className={`w-14 text-right text-xs leading-5 font-medium whitespace-nowrap ${color}`}>
        {!isPlanned && STATE_WORDS[state]}
      </span>
      {state === 'failed' && (
        <div className="col-span-2 col-start-3 my-1.5 flex flex-col items-start gap-1.5 empty:hidden">
          <CheckCures title={title} output={output} cures={cures} />
          {tab && <Button onClick={() => openSettings(tab)}>Go to {tab}</Button>}
        </div>
      )}
    </li>
  );
}

/** Shows what a failed check printed, and what to do about it. */
export function CheckCures({
  title,
  output,
  cures = [],
}: { title: string } & Pick<Check, 'output' | 'cures'>): ReactNode {
  return (
    <>
      {output && (
        <div className="w-full">
          <Output label={`Output of ${title}`} follow>
            {output}
          </Output>
        </div>
      )}
      {cures.length > 0 && (
        <div role="note" className="flex w-full flex-col gap-1 rounded-lg border bg-sunken px-3 py-2 text-xs">
          <p className="font-medium">What to do</p>
          {cures.map((cure) => (
            <p key={cure} className="leading-normal wrap-anywhere">
              <CodeSpans text={cure} />
            </p>
          ))}
        </div>
      )}
    </>
  );
}
