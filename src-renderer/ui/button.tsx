import { LoaderCircle, type LucideIcon } from 'lucide-react';
import { type ComponentProps, type MouseEvent, type ReactNode, useState } from 'react';

const VARIANTS = {
  primary: 'bg-accent-fill text-on-accent shadow-xs hover:brightness-110 focus-visible:outline-offset-1',
  plain: 'border border-edge bg-raised text-ink shadow-xs hover:bg-hover',
  quiet: 'text-muted hover:bg-hover hover:text-ink',
};

interface Props extends Omit<ComponentProps<'button'>, 'onClick'> {
  variant?: keyof typeof VARIANTS;
  large?: boolean;
  icon?: LucideIcon;
  busy?: boolean;
  /** If the handler returns a promise, the button shows as busy and ignores clicks until the promise settles. */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
}

export function Button(props: Props): ReactNode {
  const { variant = 'plain', large, icon: Icon, busy, onClick, className = '', children, ...rest } = props;
  const [waiting, setWaiting] = useState(false);
  const working = busy || waiting;

  function click(event: MouseEvent<HTMLButtonElement>): void {
    if (working) return event.preventDefault();
    const outcome = onClick?.(event);
    if (!(outcome instanceof Promise)) return;
    setWaiting(true);
    void outcome.finally(() => setWaiting(false));
  }

  const size = large ? 'h-8 text-sm' : 'h-7 text-xs';
  const padding = children === undefined ? 'aspect-square' : large ? 'px-3' : 'px-2.5';
  return (
    <button
      type="button"
      aria-busy={working || undefined}
      onClick={click}
      className={`inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap transition-colors disabled:pointer-events-none disabled:opacity-45 ${size} ${padding} ${VARIANTS[variant]} ${className}`}
      {...rest}
    >
      {working ? <LoaderCircle className="motion-safe:animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: LucideIcon; label: string }): ReactNode {
  return <Button variant="quiet" aria-label={label} title={label} {...rest} />;
}
