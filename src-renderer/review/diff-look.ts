import { getOrCreateWorkerPoolSingleton } from '@pierre/diffs/worker';
// oxlint-disable-next-line import/default -- the bundler answers this import with the worker's address
import workerUrl from '@pierre/diffs/worker/worker.js?worker&url';
import type { CSSProperties } from 'react';

const HIGHLIGHTING = {
  // These themes stay readable on tinted lines, where softer themes do not.
  theme: { light: 'github-light-high-contrast', dark: 'github-dark-high-contrast' },
  // The other highlighters are WebAssembly, which the content security policy does not allow.
  preferredHighlighter: 'shiki-js',
} as const;

export const pool = getOrCreateWorkerPoolSingleton({
  poolOptions: {
    workerFactory: () => new Worker(workerUrl, { type: 'module' }),
    poolSize: 1,
    mainThreadMaxCharacters: 0,
  },
  highlighterOptions: HIGHLIGHTING,
});

export const DIFF_OPTIONS = {
  ...HIGHLIGHTING,
  diffIndicators: 'classic',
  overflow: 'wrap',
  unsafeCSS: `
    :host { --diffs-light-bg: var(--color-raised) !important; --diffs-dark-bg: var(--color-raised) !important }
    [data-code] { scrollbar-gutter: auto }
    [data-line-type='change-addition'] { background-color: var(--color-good-wash) }
    [data-line-type='change-deletion'] { background-color: var(--color-bad-wash) }
    [style*='--diffs-token-light:#66707B'] { color: var(--color-muted) }`,
} as const;

export const LINE_HEIGHT = 19;

export const DIFF_STYLE = {
  '--diffs-font-family': 'var(--font-mono)',
  '--diffs-font-size': '12px',
  '--diffs-line-height': `${LINE_HEIGHT}px`,
  '--diffs-gap-block': '0px',
  '--diffs-overflow-override': 'clip',
  '--diffs-bg-addition-emphasis-override': 'light-dark(#cdecd8, #1b3d29)',
  '--diffs-bg-deletion-emphasis-override': 'light-dark(#fadbd9, #4d2625)',
} as CSSProperties;
