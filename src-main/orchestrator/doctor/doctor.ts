import pLimit from 'p-limit';
import type { Check, Checkup, FinishedCheckup } from '../../../src-shared/doctor';
import { loginEnvironmentLoaded } from '../../terminals/login-environment';
import { projectAround } from './checks/project';
import { DEADLINES, runChecks, type Uses } from './checkup';
import { knownSecrets, personalNames } from './private-texts';
import { withoutNames, withoutSecrets } from './redact';
import { describeSystem, inEachText, writeReport } from './report';
import { removeDeadScratch } from './scratch';

/** Runs one checkup at a time, because a page that was reloaded has forgotten its earlier one. */
export class Doctor {
  readonly #uses: Uses;
  readonly #deadlines: typeof DEADLINES;
  readonly #inOrder = pLimit(1);
  #latest: AbortController | undefined;

  constructor(uses: Uses, deadlines = DEADLINES) {
    this.#uses = uses;
    this.#deadlines = deadlines;
  }

  /** Checks this machine, and the project that `folder` is in. It throws only if there is no such folder. */
  run(folder: string | null, onChange: (checkup: Checkup) => void): Promise<FinishedCheckup> {
    this.#latest?.abort();
    const { signal } = (this.#latest = new AbortController());
    return this.#inOrder(() => this.#run(folder, onChange, signal));
  }

  /** Resolves when nothing of the checkup is left. */
  stop(): Promise<void> {
    this.#latest?.abort();
    return this.#inOrder(() => {});
  }

  async #run(
    folder: string | null,
    onChange: (checkup: Checkup) => void,
    signal: AbortSignal,
  ): Promise<FinishedCheckup> {
    const uses = this.#uses;
    const project = folder === null ? null : await projectAround(uses, folder);
    // After a start from the desktop, git may be only on the login shell's PATH.
    await Promise.all([loginEnvironmentLoaded(), removeDeadScratch(uses.home)]);
    const system = describeSystem();
    const secrets = knownSecrets(uses);
    const shown = (checks: Check[]): Checkup => ({
      system,
      project,
      checks: checks.map((check) => inEachText(check, (text) => withoutSecrets(text, secrets))),
    });
    const checkup = shown(
      await runChecks(uses, {
        project,
        signal,
        deadlines: this.#deadlines,
        onChange: (checks) => signal.aborted || onChange(shown(checks)),
      }),
    );
    const names = personalNames(uses.home, project);
    const checks = checkup.checks.map((check) => inEachText(check, (text) => withoutNames(text, names)));
    return { ...checkup, isStopped: signal.aborted, report: writeReport(system, checks) };
  }
}
