import { type ReactNode, useRef, useState } from 'react';
import type { Result } from '../../src-shared/ipc';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { useEscape } from '../ui/use-escape';
import { UnprotectedChoice } from './project/unprotected-choice';

interface FormProps<Value> {
  label: string;
  action: string;
  /** Whether the form holds a secret to be saved. */
  secret: boolean;
  /** The name for the secret in the form's text, such as "the key". */
  what?: string;
  submit: (unprotected: boolean) => Promise<Result<Value>>;
  onDone: (value: Value) => void;
  onCancel?: () => void;
  /** More buttons, which go after the one that submits. */
  buttons?: ReactNode;
  children: ReactNode;
}

/** Keeps what was typed when saving fails, and says why. Escape leaves the form, and not the dialog around it. */
export function Form<Value>(props: FormProps<Value>): ReactNode {
  const { label, action, secret, what = 'secrets', submit, onDone, onCancel, buttons, children } = props;
  const [unprotected, setUnprotected] = useState(false);
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const edited = useRef(false);
  const form = useEscape<HTMLFormElement>((element) => {
    if (onCancel) {
      onCancel();
      return true;
    }
    // A form that is always shown has nothing to cancel, so it gives up the focus and keeps what was typed.
    if (!edited.current || !element.contains(document.activeElement)) return false;
    element.closest<HTMLElement>('[role=dialog]')?.focus();
    return true;
  });

  async function send(): Promise<void> {
    setBusy(true);
    setProblem(undefined);
    const result = await submit(unprotected);
    setBusy(false);
    edited.current = !result.ok;
    if (result.ok) onDone(result.value);
    else setProblem(result.problem.message);
  }

  return (
    <form
      ref={form}
      aria-label={label}
      onInput={() => (edited.current = true)}
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) void send();
      }}
    >
      {children}
      {secret && <UnprotectedChoice what={what} checked={unprotected} onChange={setUnprotected} />}
      {problem && <Notice tone="bad">{problem}</Notice>}
      <div className="flex gap-2">
        <Button large type="submit" variant="primary" busy={busy}>
          {action}
        </Button>
        {buttons}
        {onCancel && (
          <Button large onClick={onCancel}>
            Cancel
          </Button>
        )}
      </div>
    </form>
  );
}
