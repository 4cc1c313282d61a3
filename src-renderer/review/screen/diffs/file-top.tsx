import { Info, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { here } from '../../../app/app-store';
import { ProblemNotice } from '../../../app/problem-notice';
import { useRequest } from '../../../app/use-request';
import { Button } from '../../../ui/button';
import { CodeSpans } from '../../../ui/code-spans';
import type { ShownFile } from '../shown';
import { loadBodies, type Loaded } from './bodies';
import { formatSize, isSvg, remarksOn } from './remarks';

function isPicture(file: ShownFile, { body }: Loaded): boolean {
  return body?.kind === 'image' || (isSvg(file) && body?.kind !== 'huge');
}

export function hasTop(file: ShownFile, loaded: Loaded): boolean {
  return !loaded.body || isPicture(file, loaded) || remarksOn(file, loaded.body).length > 0;
}

/** Draws what goes above a file's lines, or in their place. */
export function FileTop({ file, loaded }: { file: ShownFile; loaded: Loaded }): ReactNode {
  const { body, problem } = loaded;
  if (!body) {
    return (
      <div className="p-3">
        {problem && <ProblemNotice problem={problem} onRetry={() => void loadBodies([file], true)} />}
      </div>
    );
  }
  const isSame = file.from?.id === file.to?.id;
  return (
    <div className={`flex flex-col gap-2 px-4 ${loaded.diff ? 'py-2.5' : 'pt-4'}`}>
      {remarksOn(file, body).map(({ text, warns }) => (
        <p key={text} className={`flex gap-1.5 text-xs ${warns ? 'text-warn' : 'text-muted'}`}>
          {warns ? <TriangleAlert className="mt-px" /> : <Info className="mt-px" />}
          <span className="line-clamp-3 wrap-anywhere">
            <CodeSpans text={text} />
          </span>
        </p>
      ))}
      {body.kind === 'long' && (
        <Button className="self-start" onClick={() => loadBodies([file], true)}>
          Show the diff
        </Button>
      )}
      {isPicture(file, loaded) && (
        <div className="flex gap-3">
          {file.from && !isSame && (
            <Picture
              label={file.to ? 'Before' : 'Deleted'}
              path={file.path}
              id={file.from.id}
              bytes={body.bytes.from}
            />
          )}
          {file.to && (
            <Picture label={file.from ? 'After' : 'Added'} path={file.path} id={file.to.id} bytes={body.bytes.to} />
          )}
        </div>
      )}
    </div>
  );
}

/** The box has one height whatever the image's, so that nothing moves when the image arrives. */
function Picture({
  label,
  path,
  id,
  bytes,
}: {
  label: string;
  path: string;
  id: string;
  bytes: number | null;
}): ReactNode {
  const { value, problem } = useRequest('review.image', { ...here(), id });
  const [drawn, setDrawn] = useState<{ address: string; size: string | null }>();
  const size = drawn?.address === value ? drawn?.size : undefined;
  return (
    <figure className="max-w-xl min-w-0 flex-1">
      <figcaption className="mb-1 text-xs text-muted tabular-nums">
        <span className="mr-2 font-medium text-ink">{label}</span>
        {[size, formatSize(bytes ?? 0)].filter(Boolean).join(' · ')}
      </figcaption>
      <div className="flex h-56 items-center justify-center rounded-lg border bg-sunken p-3 text-xs text-muted">
        {problem?.message ?? (size === null && 'This version cannot be drawn as an image.')}
        {value && size !== null && (
          <img
            src={value}
            alt={`${label}: ${path}`}
            onLoad={({ currentTarget: { naturalWidth, naturalHeight } }) =>
              setDrawn({ address: value, size: `${naturalWidth} × ${naturalHeight}` })
            }
            onError={() => setDrawn({ address: value, size: null })}
            className="max-h-full max-w-full bg-[repeating-conic-gradient(#e4e4e8_0_25%,#fff_0_50%)] bg-size-[12px_12px]"
          />
        )}
      </div>
    </figure>
  );
}
