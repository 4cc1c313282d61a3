import { type ReactNode, useId } from 'react';

export function Section({ title, about, children }: { title: string; about?: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title}>
      <h3 className="text-base font-semibold">{title}</h3>
      {about && <p className="wrap-anywhere text-muted">{about}</p>}
      <div className="mt-2.5 divide-y rounded-xl border *:px-4 *:py-3">{children}</div>
    </section>
  );
}

export interface Labelled {
  label: string;
  help: string;
}

interface RowProps extends Labelled {
  /** Why the value that was typed is not saved. */
  error?: string;
  children: (control: { id: string; 'aria-describedby': string }) => ReactNode;
}

export function Row({ label, help, error, children }: RowProps): ReactNode {
  const id = useId();
  return (
    <div className="flex items-center justify-between gap-6">
      <div className="min-w-0">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        <p id={`${id}-help`} className="text-xs wrap-anywhere text-muted">
          {help}
        </p>
        {error && (
          <p role="alert" className="mt-0.5 text-xs text-bad">
            {error}
          </p>
        )}
      </div>
      {children({ id, 'aria-describedby': `${id}-help` })}
    </div>
  );
}

/** A row whose control is a button. Unlike in `Row`, the label does not become the control's accessible name. */
export function ActionRow({ label, help, children }: Labelled & { children?: ReactNode }): ReactNode {
  return (
    <div className="flex items-center gap-1.5">
      <div className="mr-auto min-w-0 pr-4">
        <p className="font-medium wrap-anywhere">{label}</p>
        <p className="text-xs wrap-anywhere text-muted empty:hidden">{help}</p>
      </div>
      {children}
    </div>
  );
}
