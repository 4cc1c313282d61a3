import type { CodeViewDiffItem, FileDiff } from '@pierre/diffs';
import type { CodeViewReactOptions } from '@pierre/diffs/react';
import type { CSSProperties } from 'react';
import { DIFF_OPTIONS, DIFF_STYLE, LINE_HEIGHT } from '../../diff-look';
import { loadVersions } from './bodies';
import { HEADER_HEIGHT } from './file-header';
import type { Note } from './items';
import { reachesEnd } from './lines';

export const MORE_LINES = 20;

const SELECTED = 'color-mix(in srgb, var(--color-accent) 16%, transparent)';

export const OPTIONS: CodeViewReactOptions<Note, undefined> = {
  ...DIFF_OPTIONS,
  hunkSeparators: 'line-info-basic',
  expansionLineCount: MORE_LINES,
  loadDiffFiles: loadVersions,
  stickyHeaders: true,
  // Turning them off has every line styled again at each scroll.
  pointerEventsOnScroll: true,
  enableLineSelection: true,
  enableGutterUtility: true,
  lineHoverHighlight: 'number',
  layout: { paddingTop: 0, paddingBottom: 48, gap: 0 },
  itemMetrics: { lineHeight: LINE_HEIGHT, diffHeaderHeight: HEADER_HEIGHT, paddingBottom: 0 },
  // A file with no lines to draw is an empty `file` item. Its blank line keeps its height, on which the library counts.
  // A line with something under it wraps early, so that a hunk's checkbox covers none of its text.
  unsafeCSS: `${DIFF_OPTIONS.unsafeCSS}
    :host { --diffs-light-bg: var(--color-canvas) !important; --diffs-dark-bg: var(--color-canvas) !important }
    [data-file] :is([data-line], [data-column-number]) { visibility: hidden }
    [data-line][data-selected-line] { background-image: linear-gradient(0deg, ${SELECTED}, ${SELECTED}) }
    [data-column-number][data-selected-line] { box-shadow: inset 2px 0 var(--color-accent) }
    :is([data-line-annotation], [data-gutter-buffer])[data-selected-line] { background: var(--color-canvas) }
    [data-line]:has(+ [data-line-annotation]) { padding-right: 7.5rem }
    [data-separator] { font-size: 12px }
    :host([data-reaches-end]) [data-separator-last] [data-expand-button] { visibility: hidden }`,
};

export const STYLE = {
  ...DIFF_STYLE,
  '--diffs-header-font-family': 'var(--font-sans)',
  '--diffs-modified-color-override': 'var(--color-accent)',
  '--diffs-bg-context-override': 'var(--color-canvas)',
  '--diffs-bg-context-gutter-override': 'var(--color-canvas)',
  '--diffs-bg-separator-override': 'color-mix(in srgb, var(--color-accent-wash) 45%, var(--color-canvas))',
} as CSSProperties;

/** Does to a drawn diff what the library has no options for. */
export function touchUp(
  node: HTMLElement,
  { fileDiff, annotations = [] }: CodeViewDiffItem<Note>,
  instance: Pick<FileDiff, 'revealLine'>,
): void {
  for (const button of node.shadowRoot?.querySelectorAll('[data-expand-button]:has(svg)') ?? [])
    button.ariaLabel = 'Show more lines';
  for (const button of node.shadowRoot?.querySelectorAll('[data-utility-button]') ?? [])
    button.ariaLabel = 'Comment on this line';

  // Until it has the whole file, the library says only that more lines may follow.
  const isAtEnd = fileDiff.isPartial && reachesEnd(fileDiff);
  node.toggleAttribute('data-reaches-end', isAtEnd);
  if (fileDiff.isPartial) {
    for (const label of node.shadowRoot?.querySelectorAll('[data-separator-last] [data-unmodified-lines]') ?? [])
      label.textContent = isAtEnd ? 'End of the file' : 'The rest of the file';
  }

  // A comment on an unchanged line must not stay hidden in context that is still folded.
  for (const { metadata, lineNumber, side } of annotations)
    if (metadata.commentId && lineNumber > 0) instance.revealLine(lineNumber, side);
}
