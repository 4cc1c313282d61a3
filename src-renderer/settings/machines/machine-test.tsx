import { Square } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { STATE_WORDS } from '../../../src-shared/doctor';
import { Button } from '../../ui/button';
import { CodeSpans } from '../../ui/code-spans';
import { CHECK_LOOKS, CheckCures } from '../doctor/check-row';
import type { MachineTest } from './use-machine-test';

/** One button starts and stops the test, so that it keeps the focus. */
export function TestButton({ test, large }: { test: MachineTest; large?: boolean }): ReactNode {
  const isRunning = test.check?.state === 'running';
  return (
    <Button large={large} icon={isRunning ? Square : undefined} onClick={isRunning ? test.stop : test.start}>
      {isRunning ? 'Stop the test' : 'Test'}
    </Button>
  );
}

export function TestResult({ test: { check } }: { test: MachineTest }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const state = check?.state;
  // In a small window, the result may be out of sight.
  useEffect(() => {
    if (state) box.current?.scrollIntoView({ block: 'nearest' });
  }, [state]);
  return (
    <div ref={box} role="status" className="scroll-mb-16 empty:hidden">
      {check && <Finding check={check} />}
    </div>
  );
}

function Finding({ check }: { check: NonNullable<MachineTest['check']> }): ReactNode {
  const { icon: Icon, color, motion } = CHECK_LOOKS[check.state];
  return (
    <div className="flex gap-2 text-xs leading-5">
      <Icon className={`mt-0.75 ${color} ${motion}`} />
      <div className="flex min-w-0 flex-1 flex-col gap-1.5">
        <p className="wrap-anywhere">
          <span className={`mr-1 font-medium ${color}`}>{STATE_WORDS[check.state]}.</span>{' '}
          <CodeSpans text={check.detail} />
        </p>
        <CheckCures title="the test" output={check.output} cures={check.cures} />
      </div>
    </div>
  );
}
