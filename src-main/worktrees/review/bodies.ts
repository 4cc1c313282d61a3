import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { imageType } from '../../../src-shared/file-kinds';
import { ProblemError } from '../../../src-shared/problem';
import type { BlobPair, FileBody, Sides, TextBody } from '../../../src-shared/review';
import { decodeText, encodingOf } from '../../common/decode-text';
import { readBlob } from '../git/blobs';
import { linesOf } from '../git/git';
import { LostObjects, type Store } from '../store/store';
import { numberedTrees } from './numbered-trees';

/** A larger file is never read. */
const MOST_BYTES = 16 * 2 ** 20;
/** A longer diff was seldom written by hand, so it waits until it is asked for. */
const LONG_DIFF = 200_000;
/** The window can draw these formats, although models cannot read them. The first bytes are given in hex. */
const OTHER_IMAGES: [RegExp, string][] = [
  [/^424d.{8}0{8}/, 'image/bmp'],
  [/^00000100(?!00)..00/, 'image/x-icon'],
  [/^.{8}66747970617669(66|73)/, 'image/avif'],
];
const BYTE_ORDER_MARK = /^(fffe|feff|0000feff)/;

function pictureType(bytes: Buffer): string | undefined {
  return imageType(bytes) ?? OTHER_IMAGES.find(([start]) => start.test(bytes.toString('hex', 0, 12)))?.[1];
}

function onSides<From, To>({ from, to }: Sides<From>, map: (side: From) => To | null): Sides<To> {
  return { from: from === null ? null : map(from), to: to === null ? null : map(to) };
}

async function awaited<Value>({ from, to }: Sides<Promise<Value>>): Promise<Sides<Value>> {
  const both = await Promise.all([from, to]);
  return { from: both[0], to: both[1] };
}

async function sizesOf(store: Store, ids: readonly string[]): Promise<Map<string, number>> {
  const ask = async (): Promise<Map<string, number>> => {
    const input = ids.map((id) => `${id}\n`).join('');
    const answers = linesOf(await store.git(['cat-file', '--batch-check'], { input })).map((line) => line.split(' '));
    return new Map(answers.flatMap(([id = '', type, size]) => (type === 'blob' ? [[id, Number(size)]] : [])));
  };
  let sizes = await ask();
  const lost = (): string[] => ids.filter((id) => !sizes.has(id));
  if (lost().length === 0) return sizes;
  await store.mend({ ids: lost(), folders: [] });
  sizes = await ask();
  if (lost().length > 0) throw new LostObjects(store, `the file ${lost()[0]} is missing`);
  return sizes;
}

/** Returns each pair's hunks by its place in the list, with one character for each byte. Binary files have null. */
async function hunksOf(store: Store, pairs: readonly (BlobPair | null)[]): Promise<Map<number, string | null>> {
  const { base, result } = await numberedTrees(store, pairs);
  const { stdout } = await store.git(['diff-tree', '-p', base, result]);
  // A pattern with `^` would also match after a carriage return inside a line.
  const patches = `\n${stdout}`.split('\ndiff --git a/').slice(1);
  return new Map(
    patches.map((patch) => {
      const start = patch.indexOf('\n@@ ');
      const rest = patch.includes('\nBinary files ') ? null : '';
      return [Number.parseInt(patch, 10), start < 0 ? rest : patch.slice(start + 1).replace(/\n?$/, '\n')];
    }),
  );
}

function lineEndsOf(lines: readonly string[]): TextBody['lineEnds']['from'] {
  if (lines.length === 0) return null;
  const returns = lines.filter((line) => line.endsWith('\r')).length;
  return returns === 0 ? 'LF' : returns === lines.length ? 'CRLF' : 'mixed';
}

/** Each line is decoded by itself, because the two sides of a diff may be in different encodings. */
function textBody(hunks: string, pair: BlobPair): TextBody {
  const lines = hunks.split('\n');
  const isPlain = (text: string): boolean => isUtf8(Buffer.from(text, 'latin1'));
  const ended = lines.filter((_, index) => !lines[index + 1]?.startsWith('\\'));
  const signs = { from: pair.from && '-', to: pair.to && '+' };
  const text = isPlain(hunks)
    ? Buffer.from(hunks, 'latin1').toString()
    : lines.map((line) => iconv.decode(Buffer.from(line, 'latin1'), isPlain(line) ? 'utf-8' : 'cp1252')).join('\n');
  const lineEnds: TextBody['lineEnds'] = onSides(signs, (sign) => lineEndsOf(ended.filter((line) => line[0] === sign)));
  return {
    kind: 'text',
    hunks: text.replaceAll('\r\n', '\n'),
    encodings: onSides(signs, (sign) =>
      isPlain(lines.filter((line) => line[0] === sign || line[0] === ' ').join('\n')) ? 'utf-8' : 'windows-1252',
    ),
    lineEnds,
    isTranscoded: false,
  };
}

/** Git takes an image for binary, and also text in a wide encoding. */
async function binaryBody(store: Store, pair: BlobPair): Promise<TextBody | { kind: 'image' | 'binary' }> {
  const contents = await awaited(onSides(pair, (id) => readBlob(store, id)));
  const present = [contents.from, contents.to].filter((bytes) => bytes !== null);
  if (present.some(pictureType)) return { kind: 'image' };
  if (!present.every((bytes) => BYTE_ORDER_MARK.test(bytes.toString('hex', 0, 4)) || !bytes.includes(0)))
    return { kind: 'binary' };
  const plain = await awaited(onSides(contents, (bytes) => store.writeObject('blob', Buffer.from(decodeText(bytes)))));
  const hunks = (await hunksOf(store, [plain])).get(0);
  if (hunks === null) return { kind: 'binary' };
  return { ...textBody(hunks ?? '', pair), encodings: onSides(contents, encodingOf), isTranscoded: true };
}

export async function bodiesOf(store: Store, pairs: readonly BlobPair[], whole: boolean): Promise<FileBody[]> {
  const sizes = await sizesOf(
    store,
    pairs.flatMap(({ from, to }) => [from, to].filter((id) => id !== null)),
  );
  const larger = ({ from, to }: BlobPair): number => Math.max(sizes.get(from ?? '') ?? 0, sizes.get(to ?? '') ?? 0);
  const patches = await hunksOf(
    store,
    pairs.map((pair) => (larger(pair) > MOST_BYTES ? null : pair)),
  );
  const bodies: FileBody[] = [];
  for (const [index, pair] of pairs.entries()) {
    const bytes = onSides(pair, (id) => sizes.get(id) ?? 0);
    const isLong = (hunks: string): boolean => !whole && hunks.length > LONG_DIFF;
    const hunks = patches.get(index);
    if (larger(pair) > MOST_BYTES) bodies.push({ kind: 'huge', bytes });
    else if (hunks && isLong(hunks)) bodies.push({ kind: 'long', bytes });
    else {
      const body = hunks === null ? await binaryBody(store, pair) : textBody(hunks ?? '', pair);
      bodies.push(body.kind === 'text' && isLong(body.hunks) ? { kind: 'long', bytes } : { ...body, bytes });
    }
  }
  return bodies;
}

async function contentOf(store: Store, id: string): Promise<Buffer> {
  if (((await sizesOf(store, [id])).get(id) ?? 0) > MOST_BYTES)
    throw new ProblemError(`This file is over ${MOST_BYTES / 2 ** 20} MB, which is too large to show. Use an editor.`);
  return readBlob(store, id);
}

export async function textOf(store: Store, id: string): Promise<string> {
  const bytes = await contentOf(store, id);
  return (bytes.includes(0) || !isUtf8(bytes) ? decodeText(bytes) : bytes.toString()).replaceAll('\r\n', '\n');
}

/** Whatever is no bitmap is offered as SVG. The window draws it only in an `img`, where no script runs. */
export async function imageOf(store: Store, id: string): Promise<string> {
  const bytes = await contentOf(store, id);
  return `data:${pictureType(bytes) ?? 'image/svg+xml'};base64,${bytes.toString('base64')}`;
}
