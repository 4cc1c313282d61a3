import type { Answer, Approval } from '../../src-shared/log/events';
import type { Code } from '../../src-shared/problem';
import { oneLine } from '../../src-shared/text';

export const QUESTIONS: Record<Approval['kind'], string> = {
  change: 'Change this file?',
  command: 'Run this command?',
  'leave-sandbox': 'Run this outside the sandbox?',
  mcp: 'Use this tool?',
  'subagent-terminal': 'Let subagents use a terminal in this project?',
};

const ANSWERS: Record<Answer, string> = {
  once: 'Allowed once',
  conversation: 'Allowed in this conversation',
  project: 'Allowed in this project',
  no: 'Declined',
};

const UNANSWERED: Partial<Record<Code, string>> = {
  stopped: 'Stopped before you answered',
  interrupted: 'Muster closed before you answered',
  passed_over: 'You wrote a message instead of answering',
};

/** How a question ended. With `code`, it closed before the user answered it. */
interface Closing {
  answer: Answer;
  code?: Code | undefined;
}

/** Older logs record a question that nobody answered as a plain no, so the Log's words for that fit both. */
export function describeClosing({ answer, code }: Closing): string {
  if (code) return UNANSWERED[code] ?? 'Not answered';
  return answer === 'no' ? 'Not allowed' : ANSWERS[answer];
}

export function describeAnswer({ kind, subject }: Approval, closing: Closing): string {
  const words = closing.code ? describeClosing(closing) : ANSWERS[closing.answer];
  return `${words}: ${kind === 'subagent-terminal' ? 'a terminal for subagents' : oneLine(subject, 200)}`;
}

/** Describes what an "always" answer covers. */
export function describeScope(scope: string): string {
  return scope === 'write'
    ? 'all file changes'
    : scope.replace(/^(mcp__[\w-]+)@\w+$/, "$1, until the project's entry changes");
}
