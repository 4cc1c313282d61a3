import type { EventOf, LogEvent } from '../../../src-shared/log/events';
import type { ToolCall } from '../../../src-shared/log/messages';

const COLORS = { bold: 1, good: 32, bad: 31, accent: 34, muted: 90 };
/** This many characters are more than the terminal's scrollback holds. The transcript has the rest. */
const LONGEST = 400_000;

// oxlint-disable-next-line no-control-regex -- these are what the pattern is for
const CONTROLS = /[\0-\x08\x0b-\x1f\x7f-\x9f]/g;

export interface TerminalText {
  /** Each command so far, with the output and the ending of those that have ended. */
  past: string;
  running: boolean;
}

/** Removes control characters. Output that could move the cursor could paint over what Muster recorded. */
export function inert(text: string): string {
  return text.replaceAll(CONTROLS, '');
}

function paint(color: keyof typeof COLORS, text: string): string {
  return `\x1b[${COLORS[color]}m${text}\x1b[0m`;
}

export function concernsTerminal(event: LogEvent, runId: string): boolean {
  if (event.type === 'reply') return event.runId === runId;
  return (
    (event.type === 'tool_started' || event.type === 'tool_ended') && event.runId === runId && event.name === 'terminal'
  );
}

/** Builds the terminal's text from one run's events, as `concernsTerminal` picks them. */
export function terminalText(events: readonly LogEvent[]): TerminalText {
  const parts: string[] = [];
  let calls: readonly ToolCall[] = [];
  let running = false;
  for (const event of events) {
    if (event.type === 'reply') calls = event.reply.toolCalls;
    else if (event.type === 'tool_started') {
      parts.push(prompt(calls.find(({ id }) => id === event.callId)?.args ?? {}));
      running = true;
    } else if (event.type === 'tool_ended') {
      parts.push(result(event));
      running = false;
    }
  }
  let length = 0;
  const tooEarly = parts.findLastIndex((part) => (length += part.length) > LONGEST);
  const cut = tooEarly < 0 ? '' : paint('muted', 'Earlier commands are in the transcript.\n\n');
  return { past: cut + parts.slice(tooEarly + 1).join(''), running };
}

function prompt({ command, background, job, stop }: ToolCall['args']): string {
  if (typeof job === 'string' || typeof job === 'number') {
    return paint('muted', `# ${stop ? 'stop' : 'read'} background job ${inert(String(job))}\n`);
  }
  const typed = typeof command === 'string' ? inert(command.trim()) : '';
  return `${paint('accent', '$')} ${paint('bold', typed)}${background ? paint('muted', '  # in the background') : ''}\n`;
}

/** Colours the last line of a command's result, which Muster wrote to say how the command ended. */
function result({ text, detail, isError }: EventOf<'tool_ended'>): string {
  const clean = inert(text);
  if (detail?.kind !== 'command') return `${isError ? paint('bad', clean) : clean}\n\n`;
  const ending = clean.lastIndexOf('\n') + 1;
  const color = isError ? 'bad' : detail.exitCode === 0 ? 'good' : 'muted';
  return `${clean.slice(0, ending)}${paint(color, clean.slice(ending))}\n\n`;
}
