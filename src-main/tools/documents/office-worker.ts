// The entry of a worker thread. Tests run it unbuilt, so it can import only packages and types.
import { on } from 'node:events';
import { parentPort } from 'node:worker_threads';
import { type OfficeContentNode, type OfficeParserAST, parseOffice } from 'officeparser';
import type { DocumentJob } from './read-document';

/** Matches the warnings which mean that the text is not the whole document. */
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
  for (const nodes of [document.content, headers, footers]) markFormatting(nodes);
  markStyledLists(document.content);
  const margins = [...new Set([...headers, ...footers].map(plainText))].filter(Boolean);
  const body = await markdownOf(document);
  return [...gaps, body, ...margins.map((text) => `[Header or footer] ${text}`)].filter(Boolean).join('\n\n');
}

function plainText(node: OfficeContentNode): string {
  const parts = (node.children ?? []).map((child) => (child.type === 'text' ? child.text : ` ${plainText(child)} `));
  return (parts.join('').trim() || (node.text ?? '').trim()).replaceAll(/ +/g, ' ');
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

/** Titles each sheet and slide. The library separates them with a bare rule, which gives a reader nothing to cite. */
function titled(node: OfficeContentNode): OfficeContentNode[] {
  if (node.type !== 'sheet' && node.type !== 'slide') return [node];
  const name = node.type === 'sheet' ? `Sheet: ${node.metadata?.sheetName}` : `Slide ${node.metadata?.slideNumber}`;
  const text = node.metadata?.hidden ? `${name} (hidden)` : name;
  return [{ type: 'heading', text, metadata: { level: 1 }, children: [{ type: 'text', text }] }, node];
}

async function markdownOf(document: OfficeParserAST): Promise<string> {
  for (const node of document.content) annotate(node);
  for (const node of document.content) {
    if (node.type === 'sheet') labelSheet(node);
    else keepBackslashes(node);
  }
  document.content = document.content.flatMap(titled);
  // The properties are dropped: they would come first, as front matter, and are mostly the saving program's labels.
  document.metadata = {};
  const { value } = await document.to('md', {
    includeFormatting: false,
    generateIds: false,
    ignoreInternalLinks: true,
    maxInlineImageBytes: 0,
    mdConfig: { fallbackToHtml: false },
  });
  return unescaped(value.replaceAll(/^---\n\n/gm, '')).trim();
}

/** Doubles the backslashes in equations and code. The library leaves them unescaped, so `unescaped` would eat them. */
function keepBackslashes(node: OfficeContentNode): void {
  if (node.type === 'code') node.text = node.text?.replaceAll('\\', '\\\\');
  else for (const inner of [...(node.children ?? []), ...(node.notes ?? [])]) keepBackslashes(inner);
}

/** Removes Markdown's escapes, since a model quotes this text. A bar stays escaped, or it would end a table cell. */
function unescaped(markdown: string): string {
  return markdown.replaceAll(/\\[!-/:-@[-`{}~]|&lt;|&amp;/g, (escape) =>
    escape === '&lt;' ? '<' : escape === '&amp;' ? '&' : escape.slice(1),
  );
}

const MARKS = [
  ['superscript', '<sup>', '</sup>'],
  ['subscript', '<sub>', '</sub>'],
  ['strikethrough', '~~', '~~'],
] as const;

/** Writes into the text the formatting that changes its meaning. Neighbouring runs share one pair of marks. */
function markFormatting(nodes: OfficeContentNode[]): void {
  for (const [format, open, close] of MARKS) {
    if (!nodes.some(({ formatting }) => formatting?.[format])) continue;
    const marked = nodes.map(({ type, text, formatting }) => type === 'text' && !!text && !!formatting?.[format]);
    for (const [at, node] of nodes.entries()) {
      if (marked[at]) node.text = `${marked[at - 1] ? '' : open}${node.text}${marked[at + 1] ? '' : close}`;
    }
  }
  for (const { children, notes, comments } of nodes) {
    for (const inner of [children, notes, comments]) if (inner) markFormatting(inner);
  }
}

/**
 * Adds numbers and bullets to paragraphs in Word's list styles, counting through the whole document as Word does. The
 * library sees a list only where a paragraph has its own numbering, and otherwise gives only the style's name.
 */
function markStyledLists(nodes: OfficeContentNode[], counts = new Map<string, number>()): void {
  for (const node of nodes) {
    if (node.type === 'list' && node.metadata?.style) counts.set(node.metadata.style, node.metadata.itemIndex + 1);
    const style = (node.type === 'paragraph' && node.metadata?.style) || '';
    if (/^List(Number|Bullet)\d?$/.test(style)) {
      const count = (counts.get(style) ?? 0) + 1;
      counts.set(style, count);
      const text = style.startsWith('ListNumber') ? `${count}. ` : '- ';
      node.children = [{ type: 'text', text }, ...(node.children ?? [])];
    }
    markStyledLists(node.children ?? [], counts);
  }
}

/** Gives a sheet its row numbers and column letters. Empty rows and columns stay out, so a far cell costs little. */
function labelSheet(sheet: OfficeContentNode): void {
  const parts = sheet.children ?? [];
  const rows = parts.map(filledCells).filter((cells) => cells.length > 0);
  if (rows.length === 0) return;
  const columns = [...new Set(rows.flat().map(({ metadata }) => metadata.col))].toSorted((a, b) => a - b);
  const places = new Map(columns.map((column, at) => [column, at + 1]));
  const head = ['Row', ...columns.map(columnName)].map((text, col) => label(text, 0, col));
  const body = rows.map((cells, at) => [
    label(String((cells[0]?.metadata.row ?? 0) + 1), at + 1, 0),
    ...cells.map((cell) => moved(cell, at + 1, places.get(cell.metadata.col) ?? 0)),
  ]);
  sheet.children = [
    ...[head, ...body].map((children) => ({ type: 'row' as const, children })),
    ...parts.filter(({ type }) => type !== 'row'),
  ];
}

type CellNode = Extract<OfficeContentNode, { type: 'cell' }>;
type Cell = CellNode & Required<Pick<CellNode, 'metadata'>>;

function filledCells(row: OfficeContentNode): Cell[] {
  return (row.children ?? []).filter(
    (node): node is Cell => node.type === 'cell' && !!node.metadata && hasContent(node),
  );
}

function hasContent({ type, text, children = [] }: OfficeContentNode): boolean {
  return !!text || type === 'image' || type === 'chart' || children.some(hasContent);
}

function label(text: string, row: number, col: number): OfficeContentNode {
  return { type: 'cell', text, children: [{ type: 'text', text }], metadata: { row, col } };
}

/** Moves a cell. A merged cell names its range, since its span would be wrong once empty cells are left out. */
function moved(cell: Cell, row: number, col: number): OfficeContentNode {
  const from = cell.metadata;
  const { rowSpan = 1, colSpan = 1 } = from;
  if (rowSpan > 1 || colSpan > 1) {
    const range = `${columnName(from.col)}${from.row + 1}:${columnName(from.col + colSpan - 1)}${from.row + rowSpan}`;
    (cell.children ??= []).push({ type: 'text', text: ` (merged ${range})` });
  }
  cell.metadata = { row, col };
  return cell;
}

function columnName(index: number): string {
  return (index < 26 ? '' : columnName(Math.floor(index / 26) - 1)) + String.fromCodePoint(65 + (index % 26));
}

// An error ends the worker, and `parser-host.ts` passes it on.
if (parentPort) {
  for await (const [job] of on(parentPort, 'message')) parentPort.postMessage(await textOf(job as DocumentJob));
}
