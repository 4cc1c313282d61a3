import type { FileBody, ReviewFile, Sides } from '../../../../src-shared/review';
import { plural } from '../../../../src-shared/text';
import { formatBytes } from '../../../ui/format';

export interface Remark {
  text: string;
  warns?: boolean;
}

const LINK = '120000';
const EXECUTABLE = '100755';
/** These characters change the order in which text is drawn, so that code can look other than it runs. */
const REORDERING = /^\+.*[\u202a-\u202e\u2066-\u2069]/m;

export function isLink({ from, to }: ReviewFile): boolean {
  return from?.mode === LINK || to?.mode === LINK;
}

export function isSvg(file: ReviewFile): boolean {
  return /\.svg$/i.test(file.path) && !isLink(file);
}

export function formatSize(bytes: number): string {
  return bytes < 1000 ? plural(bytes, 'byte') : formatBytes(bytes);
}

function sizesOf({ from, to }: Sides<number>): string {
  return [from, to].flatMap((bytes) => (bytes === null ? [] : formatSize(bytes))).join(' → ');
}

function aboutMode(file: ReviewFile): string | false {
  const [from, to] = [file.from?.mode, file.to?.mode];
  if (from && to && (from === LINK) !== (to === LINK))
    return to === LINK ? 'The file becomes a symbolic link.' : 'The symbolic link becomes a file.';
  if (isLink(file)) return 'A symbolic link. The line is where it points.';
  if (to === EXECUTABLE && from !== EXECUTABLE) return from ? 'Made executable.' : 'Executable.';
  return from === EXECUTABLE && to !== undefined && to !== EXECUTABLE && 'No longer executable.';
}

function aboutContent(file: ReviewFile, body: FileBody): (string | false)[] {
  if (file.from?.id === file.to?.id) return [file.oldPath !== undefined && 'Renamed, with the same content.'];
  switch (body.kind) {
    case 'image':
      return [];
    case 'binary':
      return [`A binary file, ${sizesOf(body.bytes)}.`];
    case 'huge':
      return [`Too large to show, ${sizesOf(body.bytes)}.`];
    case 'long':
      return [`A long diff, of a file of ${formatSize(body.bytes.to ?? body.bytes.from ?? 0)}.`];
    case 'text': {
      const { encodings, lineEnds, hunks, isTranscoded } = body;
      const [from, to] = [encodings.from, encodings.to].map((name) =>
        name?.toUpperCase().replace('WINDOWS', 'Windows'),
      );
      const encoding = to ?? from;
      // Lines that are all ASCII pass for UTF-8 in any file, so only a wide encoding is known for sure.
      const isConverted =
        from && to && from !== to && (isTranscoded || /^\+.*[^\0-\x7f]/m.test(hunks) === /^-.*[^\0-\x7f]/m.test(hunks));
      const other = [from, to].find((name) => name && name !== 'UTF-8');
      return [
        !hunks && !isConverted && (file.from && file.to ? 'No line changed.' : 'An empty file.'),
        isConverted
          ? `The encoding changes from ${from} to ${encoding}.`
          : !!other && `Not UTF-8, so read as ${other}.`,
        !!lineEnds.from &&
          !!lineEnds.to &&
          lineEnds.from !== lineEnds.to &&
          `Line ends change from ${lineEnds.from} to ${lineEnds.to}.`,
      ];
    }
  }
}

/** Returns what a file's lines do not show, or what stands in for them. */
export function remarksOn(file: ReviewFile, body: FileBody): Remark[] {
  const warnings = [
    file.during !== undefined && `It changed while \`${file.during}\` ran, so this may be your own edit.`,
    body.kind === 'text' &&
      REORDERING.test(body.hunks) &&
      'New lines hold characters that reorder text, so they may not run as they read.',
  ];
  const isApart = file.part !== undefined && file.part > 1 && file.during === undefined;
  const plain = [
    isApart && 'A later write to this file. What changed in between is left out.',
    aboutMode(file),
    ...aboutContent(file, body),
  ];
  return [
    ...warnings.flatMap((text) => (text ? { text, warns: true } : [])),
    ...plain.flatMap((text) => (text ? { text } : [])),
  ];
}
