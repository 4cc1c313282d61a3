import type { Terminal } from '@xterm/xterm';
import { type ReactNode, useEffect, useRef } from 'react';
import { openXterm } from '../../ui/xterm';

const RESET = '\x1bc';
const HIDE_CURSOR = '\x1b[?25l';

/** Shows `text` in a read-only terminal. While the text only grows, the reader's place and selection stay. */
export function TerminalScreen({ text }: { text: string }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const screen = useRef<{ terminal: Terminal; written: string }>(null);

  useEffect(() => {
    if (!box.current) return undefined;
    const { terminal, close } = openTerminal(box.current);
    screen.current = { terminal, written: '' };
    return close;
  }, []);

  useEffect(() => {
    if (!screen.current) return;
    const { terminal, written } = screen.current;
    terminal.write(text.startsWith(written) ? text.slice(written.length) : RESET + HIDE_CURSOR + text);
    screen.current.written = text;
  }, [text]);

  return (
    <div className="min-h-0 flex-1 bg-sunken py-3 pr-1 pl-5">
      <div
        ref={box}
        role="group"
        aria-label="Terminal"
        className="h-full overflow-hidden font-mono [&_.xterm-viewport]:bg-transparent!"
      />
    </div>
  );
}

function openTerminal(box: HTMLElement): { terminal: Terminal; close: () => void } {
  const opened = openXterm(box, { convertEol: true, disableStdin: true, scrollback: 10_000 });
  const { terminal } = opened;
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.type === 'keydown') scroll(terminal, event.key);
    // xterm.js is given no keys, so that Tab, Escape and copying work as in the rest of the window.
    return false;
  });
  terminal.write(HIDE_CURSOR);
  terminal.focus();
  return opened;
}

function scroll(terminal: Terminal, key: string): void {
  const page = terminal.rows - 1;
  const all = terminal.buffer.active.length;
  const lines: Record<string, number> = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -page,
    PageDown: page,
    Home: -all,
    End: all,
  };
  if (lines[key]) terminal.scrollLines(lines[key]);
}
