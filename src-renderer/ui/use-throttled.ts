import { useEffect, useRef, useState } from 'react';

/** Returns a copy of a fast-changing value that is updated at most once in `milliseconds`. */
export function useThrottled<Value>(value: Value, milliseconds: number): Value {
  const [shown, setShown] = useState(value);
  const shownAt = useRef(0);
  useEffect(() => {
    const show = (): void => {
      shownAt.current = performance.now();
      setShown(value);
    };
    const timer = setTimeout(show, shownAt.current + milliseconds - performance.now());
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return shown;
}
