import type { ReactNode } from 'react';
import type { Run } from '../../src-shared/log/runs';
import { projectSettings, verifyCommandOf } from '../../src-shared/settings/settings';
import { useProject } from '../app/app-store';
import { useTranscript } from '../conversation/conversation-store';
import { useSettings } from '../settings/settings-store';
import { describePass } from './verdict';

export function PassNote({ run }: { run: Run }): ReactNode {
  const project = useProject() ?? '';
  const settings = useSettings(({ file }) => file?.settings);
  const command = settings && verifyCommandOf(settings, project);
  const commands = command ? { command, setup: projectSettings(settings, project).setupCommand?.trim() || null } : null;
  const words = useTranscript(({ runs }) => describePass(run, { commands, runs }));
  return words && <span className="text-xs text-muted">{words}</span>;
}
