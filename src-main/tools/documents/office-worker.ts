// The entry of a worker thread. Tests run it unbuilt, so it can import only packages and types.
import { on } from 'node:events';
import { parentPort } from 'node:worker_threads';
import { type OfficeContentNode, type OfficeParserAST, parseOffice } from 'officeparser';
import type { DocumentJob } from './read-document';

/** The warnings which mean that the text is not the whole document. */
const GAPS = /LIMIT_EXCEEDED|NOT_READ/;

async function textOf({ bytes, kind, maxUnpackedBytes }: DocumentJob): Promise<string> {
  if (kind === 'pdf' || kind === 'ipynb') throw new Error(`${kind} has another reader.`);
  const document = await parseOffice(Buffer.from(bytes), {
    fileType: kind,
    // Pictures and charts are left out altogether without this.
    extractAttachments: true,
    ignoreSlideMasters: true,
    decompressionLimits: { maxUncompressedBytes: maxUnpackedBytes },
  });
  const gaps = document.warnings.filter(({ code }) => GAPS.test(code)).map(({ message }) => `[Incomplete: ${message}]`);
  const { headers = [], footers = [] } = document.auxiliary ?? {};
  const margins = [...new Set([...headers, ...footers].map(plainText))].filter(Boolean);
  const body = await markdownOf(document);
  return [...gaps, body, ...margins.map((text) => `[Header or footer] ${text}`)].filter(Boolean).join('\n\n');
}

function plainText(node: OfficeContentNode): string {
  return node.text?.trim() || (node.children ?? []).map(plainText).filter(Boolean).join(' ');
}

/** Puts comments and formulas into the text beside what they belong to, because the library's Markdown has neither. */
function annotate(node: OfficeContentNode): void {
  for (const child of node.children ?? []) annotate(child);
  const formula = node.type === 'cell' ? node.metadata?.formula : undefined;
  const notes = [
    ...(formula ? [`=${formula}`] : []),
    ...(node.comments ?? []).map((each) => `Comment: ${plainText(each)}`),
  ];
  if (notes.length === 0) return;
  const text = notes.map((note) => ` (${note})`).join('');
  if (node.type === 'text') node.text = (node.text ?? '') + text;
  else node.children = [...(node.children ?? []), { type: 'text', text }];
  node.comments = [];
}

/** The library parts sheets and slides with a bare rule, which would leave a reader nothing to cite. */
function titled(node: OfficeContentNode): OfficeContentNode[] {
  if (node.type !== 'sheet' && node.type !== 'slide') return [node];
  const name = node.type === 'sheet' ? `Sheet: ${node.metadata?.sheetName}` : `Slide ${node.metadata?.slideNumber}`;
  const text = node.metadata?.hidden ? `${name} (hidden)` : name;
  return [{ type: 'heading', text, metadata: { level: 1 }, children: [{ type: 'text', text }] }, node];
}

async function markdownOf(document: OfficeParserAST): Promise<string> {
  for (const node of document.content) annotate(node);
  document.content = document.content.flatMap(titled);
  // The properties would come first as front matter, and are mostly the saving program's own labels.
  document.metadata = {};
  const { value } = await document.to('md', {
    includeFormatting: false,
    generateIds: false,
    ignoreInternalLinks: true,
    maxInlineImageBytes: 0,
    mdConfig: { fallbackToHtml: false },
  });
  return value.replaceAll(/^---\n\n/gm, '').trim();
}

// An error ends the worker, and reaches its owner.
if (parentPort) {
  for await (const [job] of on(parentPort, 'message')) parentPort.postMessage(await textOf(job as DocumentJob));
}
