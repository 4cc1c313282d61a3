import { type BundledLanguage, bundledLanguages } from 'shiki/langs';
import type { Job, Token } from './highlight-worker';

// Highlighting runs in a worker, because the first use of a grammar would block the window for a second or more.
const worker = new Worker(new URL('./highlight-worker.ts', import.meta.url), { type: 'module' });
const sent = new Set<string>();

export async function highlight(code: string, language: string): Promise<Token[]> {
  const lang = language.toLowerCase();
  if (!isLanguage(lang)) return [{ text: code }];
  const { default: grammars } = await bundledLanguages[lang]();
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ code, lang, grammars: sent.has(lang) ? [] : grammars } satisfies Job, [port2]);
  sent.add(lang);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }: MessageEvent<Token[]>) => {
      port1.close();
      resolve(data);
    };
  });
}

function isLanguage(name: string): name is BundledLanguage {
  return Object.hasOwn(bundledLanguages, name);
}
