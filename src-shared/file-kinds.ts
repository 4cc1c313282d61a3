const IMAGES: [RegExp, string][] = [
  [/^\x89PNG/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
];

function startOf(bytes: Uint8Array): string {
  return String.fromCharCode(...bytes.subarray(0, 12));
}

/** Tells an image's type by its first bytes. A name can be wrong, and a provider then refuses the whole request. */
export function imageType(bytes: Uint8Array): string | undefined {
  return IMAGES.find(([pattern]) => pattern.test(startOf(bytes)))?.[1];
}

export function isPdf(bytes: Uint8Array): boolean {
  return startOf(bytes).startsWith('%PDF-');
}

export function isText(bytes: Uint8Array): boolean {
  return /^(\xff\xfe|\xfe\xff)/.test(startOf(bytes)) || !bytes.includes(0);
}

export type DocumentKind = 'pdf' | 'ipynb' | 'docx' | 'xlsx' | 'pptx' | 'odt' | 'ods' | 'odp';

/** The formats from before 2007 are listed so that the document reader can say what is wrong with them. */
const OFFICE_KINDS: [RegExp, DocumentKind][] = [
  [/\.do[ct][xm]?$/i, 'docx'],
  [/\.xl[st][xm]?$/i, 'xlsx'],
  [/\.p(pt|ps|ot)[xm]?$/i, 'pptx'],
  [/\.odt$/i, 'odt'],
  [/\.ods$/i, 'ods'],
  [/\.odp$/i, 'odp'],
];

/** How much of a file's start tells its kind. */
export const START_BYTES = 1024;

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** Tells a document's kind. Text under a document's name, such as a Git LFS pointer or a sign-in page, has none. */
export function documentKind(name: string, bytes: Uint8Array): DocumentKind | undefined {
  const start = bytes.subarray(0, START_BYTES);
  if (isPdf(start)) return 'pdf';
  if (isNotebook(name)) return 'ipynb';
  // A PDF may have other bytes before its header.
  if (/\.pdf$/i.test(name) && (!isText(start) || String.fromCharCode(...start).includes('%PDF-'))) return 'pdf';
  return isText(start) ? undefined : OFFICE_KINDS.find(([pattern]) => pattern.test(name))?.[1];
}

export function isMarkdown(path: string): boolean {
  return /\.(md|markdown)$/i.test(path);
}

export function tooLarge(name: string, limit: number): string {
  return `${name} is over ${limit / 2 ** 20} MB. Attach a smaller one, or put it in the project and name its path.`;
}

export function unreadable(name: string): string {
  return `${name} is not text, a PDF, an Office file, or a PNG, JPEG, GIF or WebP image. Put it in the project and name its path.`;
}
