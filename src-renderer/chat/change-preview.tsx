import { UnfoldVertical } from 'lucide-react';
import { memo, type ReactNode, useMemo, useState } from 'react';
import { plural } from '../../src-shared/text';
import { type ChangeLine, changeLines, type Gap, withGaps } from './change-lines';

/** Rows are drawn this many at a time, because a generated file can have a hundred thousand. */
const PAGE = 500;
const MORE = 'flex h-6 w-full items-center gap-1.5 bg-sunken px-3 font-sans text-muted select-none hover:text-ink';

const LOOKS = {
  same: { mark: ' ', wash: '' },
  removed: { mark: '−', wash: 'bg-bad-wash' },
  added: { mark: '+', wash: 'bg-good-wash' },
};

interface Props {
  before: string;
  after: string;
  /** Whether the texts are only the edited parts of a file. Their lines then have no numbers, and none is hidden. */
  isExcerpt?: boolean;
}

/** Shows the lines that a change removes and adds, with a few lines around them. */
export const ChangePreview = memo(function ChangePreview({ before, after, isExcerpt = false }: Props) {
  const rows = useMemo(() => {
    if (!isExcerpt) return withGaps(changeLines(before, after));
    // An excerpt can end anywhere, so its last line must not differ by its line end alone.
    const ended = (text: string): string => text && text.replace(/\n?$/, '\n');
    return changeLines(ended(before), ended(after));
  }, [before, after, isExcerpt]);
  return (
    <div
      role="group"
      aria-label="The change"
      tabIndex={0}
      className="max-h-[min(16rem,30vh)] overflow-auto rounded-lg border font-mono text-xs leading-normal"
    >
      {before === after && (
        <p className="px-3 py-1.5 font-sans text-muted">{after ? 'No line changes.' : 'The file is empty.'}</p>
      )}
      <Rows rows={rows} numbered={!isExcerpt} />
    </div>
  );
});

function Rows({ rows, numbered }: { rows: readonly (ChangeLine | Gap)[]; numbered: boolean }): ReactNode {
  const [shown, setShown] = useState(PAGE);
  return (
    <>
      {rows
        .slice(0, shown)
        .map((row, index) =>
          row.kind === 'gap' ? <Hidden key={index} gap={row} /> : <Line key={index} line={row} numbered={numbered} />,
        )}
      {rows.length > shown && (
        <button type="button" className={MORE} onClick={() => setShown(shown + PAGE)}>
          <UnfoldVertical className="size-3" />
          {plural(rows.length - shown, 'more line')}
        </button>
      )}
    </>
  );
}

function Hidden({ gap }: { gap: Gap }): ReactNode {
  const [open, setOpen] = useState(false);
  if (open) return <Rows rows={gap.lines} numbered />;
  return (
    <button type="button" className={MORE} onClick={() => setOpen(true)}>
      <UnfoldVertical className="size-3" />
      {plural(gap.lines.length, 'unchanged line')}
    </button>
  );
}

function Line({ line: { kind, number, text }, numbered }: { line: ChangeLine; numbered: boolean }): ReactNode {
  return (
    <div className={`flex gap-2 px-3 ${LOOKS[kind].wash}`}>
      {numbered && <span className="min-w-7 shrink-0 text-right text-muted select-none">{number}</span>}
      <span className="min-w-0 pl-[2ch] -indent-[2ch] wrap-anywhere whitespace-pre-wrap">
        {`${LOOKS[kind].mark} ${text.replace(/\r?\n$/, '')}`}
      </span>
      {kind !== 'same' && !text.endsWith('\n') && (
        <span className="ml-auto shrink-0 font-sans text-muted select-none">No line end</span>
      )}
    </div>
  );
}
