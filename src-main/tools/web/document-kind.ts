import type { DocumentKind } from '../../../src-shared/file-kinds';
import { documentKindOfFile } from '../files/kind';

const EXTENSIONS: [RegExp, string][] = [
  [/application\/pdf/i, 'pdf'],
  [/wordprocessingml|ms-?word/i, 'docx'],
  [/spreadsheetml|ms-excel/i, 'xlsx'],
  [/presentationml|ms-powerpoint/i, 'pptx'],
  [/opendocument\.text/i, 'odt'],
  [/opendocument\.spreadsheet/i, 'ods'],
  [/opendocument\.presentation/i, 'odp'],
  [/ipynb/i, 'ipynb'],
];

/** Tells the kind of a document by its declared type, or by its address where the type says nothing. */
export function documentKindOf(download: { url: URL; contentType: string; bytes: Buffer }): DocumentKind | undefined {
  const { url, contentType, bytes } = download;
  const declared = EXTENSIONS.find(([pattern]) => pattern.test(contentType))?.[1];
  // An HTML page that only displays a file also has the file's name in its address, so that name is ignored.
  const name = /html/i.test(contentType) ? '' : url.pathname;
  return documentKindOfFile(declared ? `.${declared}` : name, bytes);
}
