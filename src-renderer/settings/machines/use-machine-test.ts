import { useEffect, useEffectEvent, useRef, useState } from 'react';
import type { Check } from '../../../src-shared/doctor';
import type { Request } from '../../../src-shared/ipc';
import { call, subscribe } from '../../app/bridge';

export interface MachineTest {
  /** How far the latest test has come. It is undefined before a test, and after one was stopped. */
  check: Omit<Check, 'name'> | undefined;
  start: () => void;
  stop: () => void;
}

/** Tests a saved machine or a form. A test is stopped, and its result dropped, when `version` changes or its owner goes. */
export function useMachineTest(machine: Request<'machines.test'>['machine'], version: unknown): MachineTest {
  const [check, setCheck] = useState<MachineTest['check']>();
  const current = useRef<string>(null);

  async function run(): Promise<void> {
    const testId = (current.current = crypto.randomUUID());
    const show = (latest: MachineTest['check']): void => {
      if (current.current === testId) setCheck(latest);
    };
    show({ state: 'running', detail: 'Starting the test.' });
    const end = subscribe((push) => push.type === 'machineTest' && push.testId === testId && show(push.check));
    const result = await call('machines.test', { testId, machine });
    end();
    show(result.ok ? result.value : { state: 'failed', detail: result.problem.message });
    if (current.current === testId) current.current = null;
  }

  function stop(): void {
    if (current.current) void call('machines.stopTest', { testId: current.current });
    current.current = null;
    setCheck(undefined);
  }

  const drop = useEffectEvent(stop);
  const key = JSON.stringify(version);
  useEffect(() => () => drop(), [key]);

  return { check, start: () => void run(), stop };
}
