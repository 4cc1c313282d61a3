import { FitAddon } from '@xterm/addon-fit';
import { type ITheme, Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { type ReactNode, useEffect, useRef } from 'react';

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
  const terminal = new Terminal({
    convertEol: true,
    disableStdin: true,
    screenReaderMode: true,
    scrollback: 10_000,
    fontFamily: getComputedStyle(box).fontFamily,
    fontSize: 12,
    lineHeight: 1.25,
    theme: themeOf(box),
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.type === 'keydown') scroll(terminal, event.key);
    // xterm.js is given no keys, so that Tab, Escape and copying work as in the rest of the window.
    return false;
  });
  terminal.open(box);
  fit.fit();
  terminal.write(HIDE_CURSOR);
  terminal.focus();

  const resizing = new ResizeObserver(() => fit.fit());
  resizing.observe(box);
  const dark = matchMedia('(prefers-color-scheme: dark)');
  const repaint = (): void => void (terminal.options.theme = themeOf(box));
  dark.addEventListener('change', repaint);
  return {
    terminal,
    close() {
      dark.removeEventListener('change', repaint);
      resizing.disconnect();
      terminal.dispose();
    },
  };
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

/** xterm.js needs plain colours, and only an element can resolve the window's light-dark() ones. */
function themeOf(box: HTMLElement): ITheme {
  const probe = box.appendChild(document.createElement('span'));
  const color = (name: string): string => {
    probe.style.color = `var(--color-${name})`;
    return getComputedStyle(probe).color;
  };
  const theme = {
    background: color('sunken'),
    foreground: color('ink'),
    selectionBackground: color('accent'),
    red: color('bad'),
    green: color('good'),
    blue: color('accent'),
    brightBlack: color('muted'),
  };
  probe.remove();
  return theme;
}
