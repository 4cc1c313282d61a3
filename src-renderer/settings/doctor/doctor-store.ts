import { create } from 'zustand';
import type { Checkup, FinishedCheckup } from '../../../src-shared/doctor';
import type { Problem } from '../../../src-shared/problem';
import { openEntry, useApp } from '../../app/app-store';
import { act, call, subscribe } from '../../app/bridge';
import { openSettings, useSettings } from '../settings-store';

interface DoctorStore {
  phase: 'idle' | 'running' | 'stopping';
  checkup: Checkup | FinishedCheckup | null;
  /** Why the checks could not begin. */
  problem: Problem | null;
}

const BLANK: DoctorStore = { phase: 'idle', checkup: null, problem: null };

/** Holds the checkup outside its pane, so that the results stay while the user makes a cure in another tab. */
export const useDoctor = create<DoctorStore>(() => BLANK);

/** Returns the folder of the open conversation, unless Muster made that folder. */
export function openFolder(state = useApp.getState()): string | null {
  const entry = openEntry(state);
  return entry && !entry.scratch ? entry.project : null;
}

let forget = (): void => {};

/** Runs the checks. Closing Settings stops them, and drops the results, which may not fit the next project. */
export async function startCheckup(folder = openFolder()): Promise<void> {
  forget();
  let isCurrent = true;
  const subscriptions = [
    subscribe((push) => push.type === 'doctor' && useDoctor.setState({ checkup: push.checkup })),
    useSettings.subscribe(({ tab }) => {
      if (tab !== null) return;
      if (useDoctor.getState().phase === 'running') void call('doctor.stop', {});
      forget();
      useDoctor.setState(BLANK);
    }),
  ];
  forget = () => {
    isCurrent = false;
    for (const end of subscriptions) end();
  };
  useDoctor.setState({ ...BLANK, phase: 'running' });
  const result = await call('doctor.run', { folder });
  if (isCurrent)
    useDoctor.setState({ ...BLANK, ...(result.ok ? { checkup: result.value } : { problem: result.problem }) });
}

export function stopCheckup(): void {
  useDoctor.setState({ phase: 'stopping' });
  void act('doctor.stop', {});
}

/** Shows the doctor's tab, and runs the checks unless they are running. */
export function openDoctor(): void {
  openSettings('Doctor');
  if (useDoctor.getState().phase === 'idle') void startCheckup();
}
