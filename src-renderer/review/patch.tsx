import { parsePatchFiles } from '@pierre/diffs';
import { FileDiff, WorkerPoolContext } from '@pierre/diffs/react';
import { getOrCreateWorkerPoolSingleton } from '@pierre/diffs/worker';
// oxlint-disable-next-line import/default -- the bundler answers this import with the worker's address
import workerUrl from '@pierre/diffs/worker/worker.js?worker&url';
import { type CSSProperties, memo } from 'react';
import { ToolOutput } from '../log/tool-output';

/** Drawing a longer diff would block the window, so it shows as plain text. */
const LONGEST_DRAWN = 200_000;

const HIGHLIGHTING = {
  // These themes stay readable on tinted lines, where softer themes do not.
  theme: { light: 'github-light-high-contrast', dark: 'github-dark-high-contrast' },
  // The other highlighters are WebAssembly, which the content security policy does not allow.
  preferredHighlighter: 'shiki-js',
} as const;

const pool = getOrCreateWorkerPoolSingleton({
  poolOptions: {
    workerFactory: () => new Worker(workerUrl, { type: 'module' }),
    poolSize: 1,
    mainThreadMaxCharacters: 0,
  },
  highlighterOptions: HIGHLIGHTING,
});

const OPTIONS = {
  ...HIGHLIGHTING,
  diffStyle: 'unified',
  diffIndicators: 'classic',
  hunkSeparators: 'simple',
  overflow: 'wrap',
  disableFileHeader: true,
  unsafeCSS: `
    :host { --diffs-light-bg: var(--color-raised) !important; --diffs-dark-bg: var(--color-raised) !important }
    [data-code] { scrollbar-gutter: auto }
    [data-line-type='change-addition'] { background-color: var(--color-good-wash) }
    [data-line-type='change-deletion'] { background-color: var(--color-bad-wash) }
    [style*='--diffs-token-light:#66707B'] { color: var(--color-muted) }`,
} as const;

const STYLE = {
  '--diffs-font-family': 'var(--font-mono)',
  '--diffs-font-size': '12px',
  '--diffs-line-height': '19px',
  '--diffs-gap-block': '0px',
  '--diffs-overflow-override': 'clip',
  '--diffs-bg-addition-emphasis-override': 'light-dark(#cdecd8, #1b3d29)',
  '--diffs-bg-deletion-emphasis-override': 'light-dark(#fadbd9, #4d2625)',
} as CSSProperties;

export const Patch = memo(function Patch({ patch }: { patch: string }) {
  if (patch.length > LONGEST_DRAWN) return <ToolOutput text={patch} outputId={undefined} />;
  // A patch has two entries for one path when a file becomes a symbolic link, or a link becomes a file.
  const files = parsePatchFiles(patch).flatMap((parsed) => parsed.files);
  return (
    <WorkerPoolContext value={pool}>
      {files.map((file, index) => (
        <FileDiff key={index} fileDiff={file} options={OPTIONS} style={STYLE} className="border-t" />
      ))}
    </WorkerPoolContext>
  );
});
