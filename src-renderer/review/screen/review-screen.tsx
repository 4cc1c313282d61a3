import { lazy, type ReactNode, Suspense, useEffect, useRef, useState } from 'react';
import { ErrorBoundary } from '../../app/error-boundary';
import { offerEscape } from '../../ui/use-escape';
import { isForScreen, SCREEN_ID } from './keys';
import { closeReview, useReview } from './review-store';
import type { Scope } from './shown';

// The diff library is large, so it loads when it is first needed.
const Review = lazy(async () => ({ default: (await import('./review')).Review }));

/** The review covers the conversation, but is no modal dialog, so that a terminal below it can still be used. */
export function ReviewScreen(): ReactNode {
  const scope = useReview((state) => state.scope);
  return scope && <Screen scope={scope} />;
}

function Screen({ scope }: { scope: Scope }): ReactNode {
  const [opener] = useState(document.activeElement);
  const screen = useRef<HTMLDivElement>(null);

  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      if (event.key !== 'Escape' || event.repeat || !isForScreen(event) || !screen.current) return;
      if (!offerEscape(screen.current)) closeReview();
    }
    screen.current?.focus();
    window.addEventListener('keydown', onKeyDown);
    return () => {
      window.removeEventListener('keydown', onKeyDown);
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, [opener]);

  return (
    <div
      ref={screen}
      id={SCREEN_ID}
      role="dialog"
      aria-label="Review"
      tabIndex={-1}
      className="absolute inset-0 isolate flex flex-col bg-canvas outline-none"
    >
      <ErrorBoundary>
        <Suspense>
          <Review scope={scope} />
        </Suspense>
      </ErrorBoundary>
    </div>
  );
}
