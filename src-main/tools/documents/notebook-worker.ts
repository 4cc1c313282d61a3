// The entry of a worker thread. Tests run it unbuilt, so it can import only packages and types.
import { stripVTControlCharacters } from 'node:util';
import { parentPort } from 'node:worker_threads';
import { z } from 'zod';
import type { DocumentJob } from './read-document';

/** Each output is cut, so that a long one, such as a training log, does not push the next cell off the page. */
const MAX_OUTPUT_CHARS = 3000;
const INLINE_PICTURE = /(data:image\/[\w.+-]+;base64,)[A-Za-z0-9+/=]{100}[A-Za-z0-9+/=]*/g;

const lines = z.union([z.string(), z.array(z.string()).transform((parts) => parts.join(''))]).catch('');
const bundle = z.record(z.string(), lines).catch({});
const outputSchema = z.object({
  text: lines,
  data: bundle,
  ename: lines,
  evalue: lines,
  traceback: z.array(z.string()).catch([]),
});
const cellSchema = z.object({
  cell_type: z.string(),
  source: lines,
  outputs: z.array(outputSchema).catch([]),
  attachments: z.record(z.string(), z.unknown()).catch({}),
});
const notebookSchema = z.object({ cells: z.array(cellSchema) });

/** Returns null for anything but a valid notebook of format 4, such as a notebook with a merge conflict. */
function textOf({ bytes }: DocumentJob): string | null {
  let cells: z.infer<typeof cellSchema>[];
  try {
    ({ cells } = notebookSchema.parse(JSON.parse(new TextDecoder().decode(bytes))));
  } catch {
    return null;
  }
  const shown = cells.map(({ cell_type: type, source, outputs, attachments }, index) =>
    [
      `[Cell ${index + 1}: ${type}]`,
      source.replaceAll(INLINE_PICTURE, '$1…'),
      ...Object.keys(attachments).map((name) => `[Picture: ${name}]`),
      ...outputs.flatMap(describeOutput),
    ].join('\n'),
  );
  return shown.join('\n\n') || '[It has no cells.]';
}

function describeOutput({ text, data, ename, evalue, traceback }: z.infer<typeof outputSchema>): string[] {
  if (ename) return ['[Error]', shortened(traceback.join('\n') || `${ename}: ${evalue}`)];
  const pictures = Object.keys(data).filter((type) => type.startsWith('image/'));
  const said = text || data['text/markdown'] || data['text/plain'] || data['text/html'];
  return [
    ...pictures.map((type) => `[Picture: ${type}]`),
    ...(said ? ['[Output]', shortened(said)] : []),
    ...(said || pictures.length > 0 ? [] : Object.keys(data).map((type) => `[Output of type ${type}]`)),
  ];
}

function shortened(output: string): string {
  const text = stripVTControlCharacters(output.replaceAll(INLINE_PICTURE, '$1…')).trimEnd();
  if (text.length <= MAX_OUTPUT_CHARS) return text;
  const half = MAX_OUTPUT_CHARS / 2;
  const mark = `[… ${text.length - MAX_OUTPUT_CHARS} characters of output cut; grep searches all of it …]`;
  return `${text.slice(0, half)}\n${mark}\n${text.slice(-half)}`.toWellFormed();
}

parentPort?.on('message', (job: DocumentJob) => parentPort?.postMessage(textOf(job)));
