import type { Run } from '../../../src-shared/log/runs';
import { describePlaces, placesOf } from '../../../src-shared/settings/project-machines';
import { useProject } from '../../app/app-store';
import { useTranscript } from '../../conversation/conversation-store';
import { useSettings } from '../../settings/settings-store';
import { statusLine } from './run-facts';
import { describeWait } from './waits';

/** Says how many of the open project's subagents may work at once, and where. */
export function useCap(): string {
  const project = useProject() ?? '';
  return useSettings(({ file }) => (file ? describePlaces(placesOf(file.settings, project)) : ''));
}

export function useWait(run: Run): string | null {
  const cap = useCap();
  return useTranscript(({ runs }) => describeWait(run, runs, cap));
}

/** Returns one line that says what the run is doing, what it waits for, or how it ended. */
export function useStatusLine(run: Run): string {
  return useWait(run) ?? statusLine(run);
}
