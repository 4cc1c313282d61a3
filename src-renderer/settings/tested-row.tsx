import type { ReactNode } from 'react';
import type { Result } from '../../src-shared/ipc';
import { Button } from '../ui/button';
import { ActionRow, type Labelled } from './layout';

interface Props<Value> extends Labelled {
  test: () => Promise<Result<Value>>;
  /** The result of the latest test. It is undefined before the first test, and while a test is under way. */
  outcome: Result<Value> | undefined;
  onOutcome: (outcome: Result<Value> | undefined) => void;
  /** The text that replaces "It works" when a test neither failed nor fully passed. */
  note?: string;
  /** The buttons beside Test. */
  children: ReactNode;
}

/** Shows a service with a Test button and the test's result. */
export function TestedRow<Value>({ label, help, test, outcome, onOutcome, note, children }: Props<Value>): ReactNode {
  async function run(): Promise<void> {
    onOutcome(undefined);
    onOutcome(await test());
  }

  return (
    <div role="group" aria-label={label}>
      <ActionRow label={label} help={help}>
        <Button onClick={run}>Test</Button>
        {children}
      </ActionRow>
      <p
        role="status"
        className={`mt-1 text-xs wrap-anywhere empty:hidden ${note ? 'text-warn' : outcome?.ok ? 'text-good' : 'text-bad'}`}
      >
        {outcome && (outcome.ok ? (note ?? 'It works.') : outcome.problem.message)}
      </p>
    </div>
  );
}
