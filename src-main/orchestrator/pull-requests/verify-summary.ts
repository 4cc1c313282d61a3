import type { LogEvent } from '../../../src-shared/log/events';
import { plural } from '../../../src-shared/text';

/** Says what verify found of the work that is in the folder. Muster writes this, so that a model cannot improve on it. */
export function verifySummary(events: readonly LogEvent[], command: string | null): string {
  let passed: string | undefined;
  let since = 0;
  let verified = new Set<string | null>();
  for (const event of events) {
    if (event.type === 'applied') {
      const entries = event.entries.filter(({ inProject, files }) => inProject && files.length > 0);
      since += entries.length;
      verified = new Set(
        entries.filter((entry) => entry.kind === 'landing' && !entry.unverified).map(({ runId }) => runId),
      );
    } else if (event.type === 'landing_changed' && verified.delete(event.runId)) {
      // A landing's new state is logged with its entry. Verify runs on the whole folder, so a pass covers earlier work.
      const { verification } = event.landing.state === 'landed' ? event.landing : (event.landing.selected ?? {});
      if (verification?.outcome === 'passed') [passed, since] = [verification.command, 0];
    }
  }
  if (!passed) return command ? `\`${command}\` has not passed on this work.` : 'No verify command was run.';
  if (since === 0) return `\`${passed}\` passed when the last change landed.`;
  return `\`${passed}\` passed on earlier work, and has not passed since ${plural(since, 'later change')}.`;
}
