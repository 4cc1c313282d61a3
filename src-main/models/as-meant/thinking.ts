import type { StepRequest } from '../models';

const TAGS = [
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'],
  ['<seed:think>', '</seed:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<|channel>thought', '<channel|>'],
] as const;
/** Some chat templates write the opening tag, so a reply has only the closing tag, after a sentence or a line. */
const CLOSED_ONLY = /(?<=^|[.!?。\n])<\/think>|(?<! )<\/think>(?=[ \t]*(?:\r?\n|$))|(?<=[.!?] )<\/think>/;

/** Splits the answer from reasoning that a server left at the start of a reply. A tag further on is ordinary text. */
export function splitThinking(reply: string): { thinking: string; text: string } {
  const start = reply.trimStart();
  const tags = TAGS.find(([opening]) => start.startsWith(opening));
  if (tags) {
    const [opening, closing] = tags;
    const end = start.indexOf(closing);
    if (end < 0) return { thinking: start.slice(opening.length).trim(), text: '' };
    return { thinking: start.slice(opening.length, end).trim(), text: start.slice(end + closing.length).trimStart() };
  }
  const end = CLOSED_ONLY.exec(reply);
  const before = reply.slice(0, end?.index);
  if (!end || before.includes('<think>') || endsInCode(before)) return { thinking: '', text: reply };
  return { thinking: before.trim(), text: reply.slice(end.index + end[0].length).trimStart() };
}

/** Whether a Markdown text ends inside a code fence. */
export function endsInCode(text: string): boolean {
  return (text.match(/^[ \t]*(```|~~~)/gm) ?? []).length % 2 === 1;
}

/** Shows tagged reasoning as thinking while it arrives. Only text that may be the start of a tag is held back. */
export function thinkingRouter(show: StepRequest['onDelta']): StepRequest['onDelta'] {
  let held = '';
  let closing: string | undefined;
  let isAnswering = false;
  const answer = (text: string): void => {
    isAnswering = true;
    if (text) show('text', text);
  };
  return (kind, text) => {
    if (kind === 'thinking' || isAnswering) return show(kind, text);
    held += text;
    if (!closing) {
      const start = held.trimStart();
      const tags = TAGS.find(([opening]) => start.startsWith(opening));
      if (!tags) return TAGS.some(([opening]) => opening.startsWith(start)) ? undefined : answer(held);
      [held, closing] = [start.slice(tags[0].length), tags[1]];
    }
    const end = held.indexOf(closing);
    const sure = end < 0 ? Math.max(0, held.length - closing.length) : end;
    if (sure > 0) show('thinking', held.slice(0, sure));
    held = held.slice(sure);
    if (end >= 0) answer(held.slice(closing.length).trimStart());
  };
}
