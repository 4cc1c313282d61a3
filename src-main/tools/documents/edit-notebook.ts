import { randomBytes } from 'node:crypto';
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import { z } from 'zod';
import { ProblemError } from '../../../src-shared/problem';
import { listSome, splitLines } from '../../../src-shared/text';
import { parseJson } from '../../common/parse-json';
import { explainMiss, foldLookAlikes } from '../files/near-miss';
import { type Edit, type Replaced, replaceText } from '../files/replace-text';
import { withLineEnds } from '../files/text-file';

export const HOW_TO_EDIT =
  '[To change a cell, give edit_file text from its source. A line [New code cell] or [New markdown cell] starts another, and a cell left empty is removed.]';
const NEW_CELL = /(?:^|\r?\n)\[New (code|markdown) cell\](?:\r?\n|$)/;

const source = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(''))]).catch('');
const notebookSchema = z.object({ cells: z.array(z.object({ source })), nbformat_minor: z.number().catch(0) });
type Notebook = z.infer<typeof notebookSchema>;

function parseNotebook(json: string): Notebook | undefined {
  return notebookSchema.safeParse(parseJson(json)).data;
}

/** Refuses a change that breaks a notebook. A model that has seen only the cells may write them over the JSON. */
export function requireStillNotebook(path: string, before: string, after: string): void {
  if (parseNotebook(after) || !parseNotebook(before)) return;
  throw new ProblemError(
    `${path} is a notebook, and this would leave it without valid notebook JSON. Give edit_file text from a cell's source.`,
  );
}

/** Edits the source of cells as `read_file` shows it. Text that no cell holds is looked for in the JSON itself. */
export function editNotebook(path: string, json: string, edit: Edit): Replaced {
  const notebook = parseNotebook(json);
  if (!notebook) return replaceText(path, json, edit);
  const sources = notebook.cells.map((cell) => withLineEnds(cell.source, '\n'));
  const wanted = withLineEnds(edit.oldText, '\n');
  const holding = (fold: (text: string) => string): number[] =>
    sources.flatMap((text, index) => (fold(text).includes(fold(wanted)) ? index : []));
  const exact = holding(String);
  const indexes = exact.length > 0 ? exact : holding(foldLookAlikes);
  if (indexes.length > 1 && !edit.replaceAll) {
    const cells = listSome(indexes.map((index) => String(index + 1)));
    throw new ProblemError(
      `oldText is in ${path} more than once (cell ${cells}). Add the text around it, so that it matches once, or set replaceAll.`,
    );
  }

  const made = indexes.map((index) => {
    const where = `cell ${index + 1}`;
    return { ...replaceText(`${where} of ${path}`, notebook.cells[index]?.source ?? '', edit), index, where };
  });
  if (made[0]) {
    const changed = new Map(made.map(({ index, text }) => [index, text]));
    const count = made.reduce((sum, each) => sum + each.count, 0);
    const { where, difference } = made[0];
    return { text: withSources(json, changed, notebook.nbformat_minor >= 5), count, where, difference };
  }

  if (!withLineEnds(json, '\n').includes(wanted)) {
    const hints = explainMiss(sources.join('\n'), wanted, { byLine: false });
    const cure = "Copy it from the source of one cell, without that cell's heading or output.";
    throw new ProblemError([`oldText is in no cell of ${path}.`, ...hints, cure].join(' '));
  }
  const raw = replaceText(path, json, edit);
  requireStillNotebook(path, json, raw.text);
  return raw;
}

/** Changes the JSON in place, so that the rest of the file keeps its bytes and the diff shows only those cells. */
function withSources(json: string, changed: ReadonlyMap<number, string>, needsIds: boolean): string {
  const [, lineEnd = '', indent = ''] = /^\{(\r?\n)([ \t]+)/.exec(json) ?? [];
  const write = (value: unknown, depth: number): string =>
    JSON.stringify(value, null, indent).replaceAll('\n', lineEnd + indent.repeat(depth));
  const endOf = (node: Node): number => node.offset + node.length;
  const root = parseTree(json);
  const nodes = (root && findNodeAtLocation(root, ['cells'])?.children) ?? [];

  const cells = nodes.flatMap((cell, index) => {
    const old = findNodeAtLocation(cell, ['source']);
    const text = changed.get(index);
    if (!old || text === undefined) return json.slice(cell.offset, endOf(cell));
    const [own = '', ...added] = text.split(NEW_CELL);
    const kept = json.slice(cell.offset, old.offset) + write(splitLines(own), 3) + json.slice(endOf(old), endOf(cell));
    // The split gives each new cell's type, and then its source.
    const fresh = added.flatMap((type, at) => (at % 2 ? [] : write(newCell(type, added[at + 1] ?? '', needsIds), 2)));
    return own === '' ? fresh : [kept, ...fresh];
  });
  const [first, last] = [nodes[0], nodes.at(-1)];
  if (!first || !last) return json;
  return json.slice(0, first.offset) + cells.join(`,${lineEnd}${indent.repeat(2)}`) + json.slice(endOf(last));
}

function newCell(type: string, text: string, needsId: boolean): object {
  const isCode = type === 'code';
  return {
    cell_type: type,
    execution_count: isCode ? null : undefined,
    id: needsId ? randomBytes(4).toString('hex') : undefined,
    metadata: {},
    outputs: isCode ? [] : undefined,
    source: splitLines(text),
  };
}
