import { useEffect } from 'react';

/** Calls `listener` each time that the user comes back to the window from another program. */
export function useWindowFocus(listener: () => void): void {
  useEffect(() => {
    window.addEventListener('focus', listener);
    return () => window.removeEventListener('focus', listener);
  }, [listener]);
}
