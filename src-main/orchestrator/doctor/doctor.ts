import pLimit from 'p-limit';
import type { Check, Checkup, FinishedCheckup } from '../../../src-shared/doctor';
import { loginEnvironmentLoaded } from '../../terminals/login-environment';
import type { NamedMachine } from './checks/machine';
import { projectAround } from './checks/project';
import { DEADLINES, runChecks, type Uses } from './checkup';
import { withoutMachineNames } from './machine-names';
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
  readonly #tests = new Map<string, { stop: AbortController; result: Promise<Check> }>();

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
  stopCheckup(): Promise<void> {
    this.#latest?.abort();
    return this.#inOrder(() => {});
  }

  /** Stops the checkup, and every test of a machine. */
  async stop(): Promise<void> {
    await Promise.all([this.stopCheckup(), ...this.#tests.keys().map((id) => this.stopTest(id))]);
  }

  /** Runs one machine's check, beside whatever else is being checked. `stopTest` knows it by its id. */
  testMachine(id: string, machine: NamedMachine, onChange: (check: Check) => void): Promise<Check> {
    const stop = new AbortController();
    const result = this.#test(machine, onChange, stop.signal).finally(() => this.#tests.delete(id));
    this.#tests.set(id, { stop, result });
    return result;
  }

  /** Resolves when nothing of the test is left. */
  async stopTest(id: string): Promise<void> {
    const test = this.#tests.get(id);
    test?.stop.abort();
    await Promise.allSettled([test?.result]);
  }

  async #test(only: NamedMachine, onChange: (check: Check) => void, signal: AbortSignal): Promise<Check> {
    const uses = this.#uses;
    await loginEnvironmentLoaded();
    const secrets = knownSecrets(uses);
    const untested: Check = { name: `machine:${only.name}`, state: 'untried', detail: '' };
    const shown = ([check = untested]: Check[]): Check => inEachText(check, (text) => withoutSecrets(text, secrets));
    const options = { project: null, only, signal, deadlines: this.#deadlines };
    return shown(await runChecks(uses, { ...options, onChange: (checks) => onChange(shown(checks)) }));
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
    const settings = uses.settings.current();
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
    const checks = withoutMachineNames(checkup.checks, settings).map((check) =>
      inEachText(check, (text) => withoutNames(text, names)),
    );
    return { ...checkup, isStopped: signal.aborted, report: writeReport(system, checks) };
  }
}
