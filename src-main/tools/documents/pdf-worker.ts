// The entry of a worker thread. Tests run it unbuilt, so it can import only packages and types.
import { on } from 'node:events';
import { parentPort } from 'node:worker_threads';
import { extractFormFields, extractText, getDocumentProxy } from 'unpdf';
import type { DocumentJob } from './read-document';

async function textOf({ bytes }: DocumentJob): Promise<string> {
  const pdf = await getDocumentProxy(bytes, { verbosity: 0 });
  try {
    const { text: pages } = await extractText(pdf);
    const parts = pages.map((text, index) => `[Page ${index + 1}]\n${text.trim() || '[No text. It may be a scan.]'}`);
    // What was typed into a form is not part of its pages' text.
    const filled = (await extractFormFields(pdf)).flatMap(({ name, value }) => (value ? `${name}: ${value}` : []));
    return [...parts, ...(filled.length > 0 ? [`[Form fields]\n${filled.join('\n')}`] : [])].join('\n\n');
  } finally {
    await pdf.loadingTask.destroy();
  }
}

// An error ends the worker, and `parser-host.ts` passes it on.
if (parentPort) {
  for await (const [job] of on(parentPort, 'message')) parentPort.postMessage(await textOf(job as DocumentJob));
}
