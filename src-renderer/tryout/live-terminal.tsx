import type { Terminal } from '@xterm/xterm';
import { type ReactNode, useEffect, useRef } from 'react';
import type { Result } from '../../src-shared/ipc';
import type { Printed } from '../../src-shared/tryouts';
import { call } from '../app/bridge';
import { openXterm } from '../ui/xterm';
import { useFocusRequest } from './dock-store';
import { takeKeys } from './terminal-keys';

interface Props {
  conversationId: string;
  terminalId: string;
}

/** Programs ask a terminal for its kind, its cursor and its modes with these sequences. */
const QUESTIONS = [
  { final: 'c' },
  { prefix: '>', final: 'c' },
  { final: 'n' },
  { prefix: '?', final: 'n' },
  { intermediates: '$', final: 'p' },
  { prefix: '?', intermediates: '$', final: 'p' },
];
const COLOUR_SEQUENCES = [4, 10, 11, 12];

/** Shows a terminal that the engine holds, and gives it the keys and the size. */
export function LiveTerminal({ conversationId, terminalId }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const shown = useRef<Terminal>(null);

  useEffect(() => {
    if (!box.current) return undefined;
    const request = { conversationId, terminalId };
    const { terminal, fit, close } = openXterm(box.current, { minimumContrastRatio: 4.5, scrollback: 5000 });
    const closing = new AbortController();
    shown.current = terminal;
    leaveQuestions(terminal);
    takeKeys(terminal, box.current, closing.signal);
    terminal.onData((text) => void call('terminal.type', { ...request, text }));
    follow(terminal, fit, request, closing.signal).catch(reportError);
    return () => {
      closing.abort();
      close();
    };
  }, [conversationId, terminalId]);

  const isSought = useFocusRequest((request) => request.terminalId === terminalId);
  useEffect(() => {
    if (!isSought) return;
    // A tab takes the focus as it is pressed, which is after it has been chosen.
    setTimeout(() => shown.current?.focus());
    useFocusRequest.setState({ terminalId: null });
  }, [isSought]);

  return (
    <div
      ref={box}
      role="group"
      aria-label="Shell"
      className="h-full overflow-hidden font-mono [&_.xterm-viewport]:bg-transparent!"
    />
  );
}

/** The engine's own screen answers programs' questions. A second answer, or a late one, would be read as typing. */
function leaveQuestions({ parser }: Terminal): void {
  for (const question of QUESTIONS) parser.registerCsiHandler(question, () => true);
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true);
  for (const id of COLOUR_SEQUENCES) parser.registerOscHandler(id, (data) => data.includes('?'));
}

/** Draws what is printed. More is asked for only when the last has been drawn, so a flood never piles up in the page. */
async function follow(terminal: Terminal, fit: () => void, request: Props, closing: AbortSignal): Promise<void> {
  let isRedrawing = true;
  const tellSize = (): void => {
    if (!isRedrawing) void call('terminal.resize', { ...request, cols: terminal.cols, rows: terminal.rows });
  };
  terminal.onResize(tellSize);
  for (let after: number | null = null; ;) {
    const printed: Result<Printed> = await call('terminal.read', { ...request, after });
    if (closing.aborted || !printed.ok) return;
    const { text, end, redraws }: Printed = printed.value;
    isRedrawing = redraws !== undefined;
    if (redraws) {
      terminal.reset();
      terminal.resize(redraws.cols, redraws.rows);
    }
    await new Promise<void>((resolve) => {
      terminal.write(text, resolve);
    });
    if (closing.aborted) return;
    after = end;
    if (!redraws) continue;
    fit();
    isRedrawing = false;
    tellSize();
  }
}
