import { type ReactNode, useMemo } from 'react';
import type { Token } from '../markdown/highlight-worker';
import { Tokens, useTokens } from '../markdown/tokens';
import { VirtualList } from '../ui/virtual-list';

const HIGHLIGHT_LIMIT = 200_000;
/** Longer lines are cut, because a minified file is a single line that would take seconds to lay out. */
const LONGEST_LINE = 5000;
const LINES_ABOVE = 5;
/** Maps a file extension to its language, where the highlighter does not know the extension. */
const LANGUAGES = new Map(Object.entries({ h: 'c', cc: 'cpp', hpp: 'cpp', htm: 'html', svg: 'xml', patch: 'diff' }));

const keyOf = (index: number): number => index;

export function SourceView({ path, text, line }: { path: string; text: string; line: number | null }): ReactNode {
  const lines = useMemo(() => text.replace(/\r?\n$/, '').split(/\r?\n/), [text]);
  const indexes = useMemo(() => [...lines.keys()], [lines]);
  const code = useMemo(() => lines.join('\n'), [lines]);
  const ending = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  const tokens = useTokens(code, code.length > HIGHLIGHT_LIMIT ? null : (LANGUAGES.get(ending) ?? ending));
  const coloured = useMemo(() => tokens && byLine(tokens), [tokens]);

  function content(index: number): ReactNode {
    const plain = lines[index] ?? '';
    if (plain.length > LONGEST_LINE) return `${plain.slice(0, LONGEST_LINE)}… (the rest of this line is not shown)`;
    return coloured?.[index] ? <Tokens tokens={coloured[index]} /> : plain;
  }

  return (
    <VirtualList
      label="Source"
      items={indexes}
      keyOf={keyOf}
      rowHeight={20}
      seek={line === null ? -1 : Math.max(0, Math.min(line, lines.length) - 1 - LINES_ABOVE)}
      className="font-mono text-xs leading-5"
    >
      {(index) => (
        <div
          aria-current={index + 1 === line ? 'location' : undefined}
          className="flex border-l-2 border-transparent pr-5 aria-[current]:border-accent aria-[current]:bg-accent-wash"
        >
          <span className="w-16 shrink-0 pr-4 text-right text-muted select-none">{index + 1}</span>
          <code className="min-w-0 wrap-anywhere whitespace-pre-wrap [tab-size:4]">{content(index)}</code>
        </div>
      )}
    </VirtualList>
  );
}

function byLine(tokens: readonly Token[]): Token[][] {
  const lines: Token[][] = [[]];
  for (const { text, color } of tokens) {
    for (const [index, part] of text.split('\n').entries()) {
      if (index > 0) lines.push([]);
      if (part) lines.at(-1)?.push({ text: part, color });
    }
  }
  return lines;
}
