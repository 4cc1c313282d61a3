import type { ReactNode } from 'react';
import { useIsCodeFenceIncomplete } from 'streamdown/core';
import { CopyButton } from '../ui/copy-button';
import { KeepSelection } from '../ui/reading/keep-selection';
import { Tokens, useTokens } from './tokens';

/** A longer block is not highlighted, because each token becomes an element. */
const HIGHLIGHT_LIMIT = 20_000;

export function CodeBlock({ language, code }: { language: string; code: string }): ReactNode {
  const arriving = useIsCodeFenceIncomplete();
  const tokens = useTokens(code, arriving || !language || code.length > HIGHLIGHT_LIMIT ? null : language);

  return (
    <KeepSelection className="markdown-block rounded-lg border bg-sunken">
      <div className="flex items-center justify-between border-b pr-0.5 pl-3 text-xs text-muted">
        {language || 'text'}
        <CopyButton text={code} label="Copy code" />
      </div>
      <pre tabIndex={0} className="overflow-x-auto px-3 py-2.5 text-xs leading-relaxed">
        <code>{tokens ? <Tokens tokens={tokens} /> : code}</code>
      </pre>
    </KeepSelection>
  );
}
