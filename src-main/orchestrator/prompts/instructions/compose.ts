import { cutMiddle, grouped, listSome } from '../../../../src-shared/text';
import { sectionsOf } from './markdown';
import type { InstructionFile } from './read';

/** A shorter piece of a file says too little to be worth its room. */
const SHORTEST_CUT = 1000;
/** A section body of at least this length counts as the same instruction under any heading. */
const TELLING_LENGTH = 120;
const MAX_INDEX = 3000;

/** The text that one file adds, and what became of it. */
export interface Composed {
  file: InstructionFile;
  text: string;
  /** The name of the file that already said all of this file's text. */
  repeats?: string;
  fault?: string;
}

/** Maps the key of each section that has been sent to the name of its file. */
export type Sent = Map<string, string>;

/** Fits files and their imports into `limit` characters. It skips the sections in `sent`, and adds the new ones. */
export function compose(files: readonly InstructionFile[], limit: number, sent: Sent): Composed[] {
  const known = new Map(sent);
  const wanted = files.map((file) => withoutRepeats(file, known));
  let room = limit;
  let later = wanted.reduce((sum, { text }) => sum + text.length, 0);
  return wanted.map((whole) => {
    const { file, text } = whole;
    later -= text.length;
    // One long file must not crowd out all that follow it.
    const share = room - Math.min(later, Math.floor(room / 4));
    if (text.length <= (text.length > limit / 4 ? share : room)) {
      room -= text.length;
      for (const [key, name] of known) if (name === file.name) sent.set(key, name);
      return whole;
    }
    const cause = `there is room for ${grouped(limit)} characters of instructions. Shorten them, or move parts to the folders that they are about.`;
    if (share < SHORTEST_CUT) return { file, text: '', fault: `It was left out, because ${cause}` };
    room -= share;
    return { file, text: cutMiddle(text, share, `${file.name} has it all`), fault: `It was cut, because ${cause}` };
  });
}

/** People keep near copies of a file for each product, so a section that another file already has is left out. */
function withoutRepeats(file: InstructionFile, known: Sent): Composed {
  let repeats: string | undefined;
  const parts = [file, ...file.imports].flatMap(({ name, text }) => {
    const sections = sectionsOf(text).map((section) => ({ section, key: keyOf(section) }));
    const isNew = ({ key }: { key: string }): boolean => !known.has(key);
    const stated = sections.filter(({ key }) => key !== '');
    repeats ??= stated.map(({ key }) => known.get(key)).find(Boolean);
    if (stated.length > 0 && !stated.some(isNew)) return [];
    const kept = sections
      .filter(isNew)
      .map(({ section }) => section)
      .join('')
      .trim();
    for (const { key } of stated.filter(isNew)) known.set(key, file.name);
    return name === file.name ? kept : `<file path=${JSON.stringify(name)}>\n${kept}\n</file>`;
  });
  return { file, text: parts.join('\n\n'), repeats: parts.length === 0 ? repeats : undefined };
}

/** Returns the key that finds repeats. It is empty for a bare heading, which belongs to the sections that follow. */
function keyOf(section: string): string {
  const squeezed = (text: string): string => text.replaceAll(/\s+/g, ' ').trim();
  const body = squeezed(section.replace(/^#{1,6} .*/, ''));
  return body === '' || body.length >= TELLING_LENGTH ? body : squeezed(section);
}

/** Names the files that an agent is not given, and can read when it needs them. */
export function indexOf(files: readonly InstructionFile[], composed: readonly Composed[]): string {
  const described = files.flatMap(({ name, when }) =>
    when.kind === 'described' ? `- ${name}: ${when.description}` : [],
  );
  let size = 0;
  const shown = described.filter((line) => (size += line.length) <= MAX_INDEX);
  const others = [
    ...composed.filter(({ text, fault }) => fault && !text).map(({ file }) => file),
    ...files.filter(({ when }) => when.kind === 'described').slice(shown.length),
  ].map(({ name }) => name);
  const lines = [...shown, ...(others.length > 0 ? [`- ${listSome(others, 12)}`] : [])];
  return lines.length > 0 ? `Read these further instructions when they bear on your work:\n${lines.join('\n')}` : '';
}
