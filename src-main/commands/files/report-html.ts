import { posix } from 'node:path';
import { Marked } from 'marked';
import { isMarkdown } from '../../../src-shared/file-kinds';
import { ProblemError } from '../../../src-shared/problem';
import { findFile, previewOf, type ProjectFile } from './project-files';
import styles from './report.css?raw';

function escape(text: string): string {
  return text.replaceAll(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** Renders a Markdown file as a self-contained page. HTML in it stays text, and only the project's images show. */
export async function reportHtml(project: string, file: ProjectFile): Promise<string> {
  const source = await previewOf(file);
  if (!isMarkdown(file.path) || source.kind !== 'text')
    throw new ProblemError(`${file.path} is not Markdown, so it cannot become a PDF. Save a copy instead.`);
  if (source.cut) throw new ProblemError(`${file.path} is too long to become a PDF. Save a copy instead.`);

  const images = new Map<string, string | null>();
  const marked = new Marked({
    async: true,
    async walkTokens(token) {
      // After a tag such as `<script>`, marked would otherwise leave the text unescaped.
      if (token.type === 'text') token.escaped = false;
      if (token.type !== 'image' || typeof token.href !== 'string') return;
      images.set(token.href, await embed(project, file, token.href).catch(() => null));
    },
    renderer: {
      html: ({ text, block }) => (block ? `<pre>${escape(text)}</pre>` : escape(text)),
      image({ href, text }) {
        const url = images.get(href);
        return url ? `<img src="${url}" alt="${escape(text)}">` : escape(`Image: ${text || href}`);
      },
      link({ href, tokens }) {
        const words = this.parser.parseInline(tokens);
        return /^(https?:\/\/|mailto:)/i.test(href) ? `<a href="${escape(href)}">${words}</a>` : words;
      },
    },
  });
  const title = escape(posix.basename(file.path));
  return `<!doctype html><meta charset="utf-8"><title>${title}</title><style>${styles}</style>${await marked.parse(source.text)}`;
}

async function embed(project: string, report: ProjectFile, href: string): Promise<string | null> {
  const image = await previewOf(await findFile(project, posix.join(posix.dirname(report.path), decodeURI(href))));
  return image.kind === 'image' ? `data:${image.mimeType};base64,${image.data}` : null;
}
