import { FitAddon } from '@xterm/addon-fit';
import { type ITerminalOptions, type ITheme, Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';

/** Opens a terminal that fills its box, in the window's font and colours. */
export function openXterm(
  box: HTMLElement,
  options: ITerminalOptions,
): { terminal: Terminal; fit: () => void; close: () => void } {
  const terminal = new Terminal({
    screenReaderMode: true,
    fontFamily: getComputedStyle(box).fontFamily,
    fontSize: 12,
    lineHeight: 1.25,
    theme: themeOf(box),
    ...options,
  });
  const fitting = new FitAddon();
  const fit = (): void => fitting.fit();
  terminal.loadAddon(fitting);
  terminal.open(box);
  fit();

  const resizing = new ResizeObserver(fit);
  resizing.observe(box);
  const dark = matchMedia('(prefers-color-scheme: dark)');
  const repaint = (): void => void (terminal.options.theme = themeOf(box));
  dark.addEventListener('change', repaint);
  return {
    terminal,
    fit,
    close() {
      dark.removeEventListener('change', repaint);
      resizing.disconnect();
      terminal.dispose();
    },
  };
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
    cursor: color('ink'),
    cursorAccent: color('sunken'),
    selectionBackground: color('accent'),
    red: color('bad'),
    green: color('good'),
    blue: color('accent'),
    brightBlack: color('muted'),
  };
  probe.remove();
  return theme;
}
