import { type ReactNode, useEffect, useState } from 'react';
import type { Token } from './highlight-worker';

/** Returns the code's coloured tokens, or undefined until they are ready. A null language leaves the code plain. */
export function useTokens(code: string, language: string | null): Token[] | undefined {
  const [highlighted, setHighlighted] = useState<{ code: string; tokens: Token[] }>();
  useEffect(() => {
    if (language === null) return;
    void import('./highlight').then(async ({ highlight }) =>
      setHighlighted({ code, tokens: await highlight(code, language) }),
    );
  }, [code, language]);
  return highlighted?.code === code ? highlighted.tokens : undefined;
}

export function Tokens({ tokens }: { tokens: readonly Token[] }): ReactNode {
  return tokens.map(({ text, color }, index) => (
    <span key={index} style={{ color }}>
      {text}
    </span>
  ));
}
