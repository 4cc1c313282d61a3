import { SerializeAddon } from '@xterm/addon-serialize';
import headless from '@xterm/headless';
import type { Printed, TerminalSize } from '../../../src-shared/tryouts';
import type { Pty } from '../shells/pty';

const SCROLLBACK = 5000;
/** A reader that is further behind than this gets the screen as it is, and not each step that led there. */
const KEPT_CHARS = 256 * 1024;
const MOST_UNDRAWN = 128 * 1024;
const READ_MS = 20_000;
/** The serializer leaves out these modes: whether the cursor shows, and how mouse clicks are encoded. */
const UNSERIALIZED = new Set([25, 1006]);
/** Leaves the alternate screen in place of a program that was killed, and turns off the modes that it had turned on. */
const TIDY = '\x1b[?1047l\x1b[?1000l\x1b[?1006l\x1b[?25h\x1b[!p';

/**
 * What a terminal of the user's shows. It is kept here and not in the page, so that it outlasts a reload, and so that a
 * program which asks the terminal a question is answered while nobody looks.
 */
export class Screen {
  readonly #terminal = new headless.Terminal({ cols: 100, rows: 24, scrollback: SCROLLBACK, allowProposedApi: true });
  readonly #serializer = new SerializeAddon();
  readonly #modes = new Map<number, string>();
  #pty: Pty | undefined;
  #latest = '';
  #end = 0;
  #undrawn = 0;
  #grown = Promise.withResolvers<void>();

  constructor() {
    this.#terminal.loadAddon(this.#serializer);
    this.#terminal.onData((answer) => this.type(answer));
    for (const final of ['h', 'l']) {
      this.#terminal.parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
        for (const mode of modes.flat()) if (UNSERIALIZED.has(mode)) this.#modes.set(mode, `\x1b[?${mode}${final}`);
        return false;
      });
    }
  }

  get size(): TerminalSize {
    return { cols: this.#terminal.cols, rows: this.#terminal.rows };
  }

  /** Gives keys and sizes to this program until the result is disposed of. */
  connect(pty: Pty): Disposable {
    this.#pty = pty;
    pty.resize(this.size);
    return {
      [Symbol.dispose]: () => {
        if (this.#pty === pty) this.#pty = undefined;
      },
    };
  }

  type(text: string): void {
    this.#pty?.write(text);
  }

  resize({ cols, rows }: TerminalSize): void {
    this.#terminal.resize(cols, rows);
    this.#pty?.resize({ cols, rows });
  }

  print(text: string): void {
    this.#addUndrawn(text.length);
    this.#terminal.write(text, () => {
      this.#addUndrawn(-text.length);
      this.#end += text.length;
      this.#latest += text;
      if (this.#latest.length > 2 * KEPT_CHARS) this.#latest = this.#latest.slice(-KEPT_CHARS);
      this.#grown.resolve();
      this.#grown = Promise.withResolvers();
    });
  }

  /** Prints a dim line of Muster's own, whatever state a program has left the screen in. */
  remark(line: string): void {
    this.print(`${TIDY}${this.#end + this.#undrawn > 0 ? '\r\n' : ''}\x1b[2m${line}\x1b[0m\r\n`);
  }

  /** Returns what was printed after a position, and waits a while if there is nothing yet. */
  async read(after: number | null): Promise<Printed> {
    if (after === this.#end) {
      const late = Promise.withResolvers<void>();
      using _timer = setTimeout(late.resolve, READ_MS).unref();
      await Promise.race([this.#grown.promise, late.promise]);
    }
    const end = this.#end;
    const start = (after ?? -Infinity) - (end - this.#latest.length);
    if (start >= 0 && start <= this.#latest.length) return { text: this.#latest.slice(start), end };
    return { text: [this.#serializer.serialize(), ...this.#modes.values()].join(''), end, redraws: this.size };
  }

  /** Returns the screen and its scrollback as plain text, in which a line that has wrapped is whole. */
  text(): string {
    const { active } = this.#terminal.buffer;
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row));
    return lines.map((line) => `${line?.isWrapped ? '' : '\n'}${line?.translateToString(true) ?? ''}`).join('');
  }

  /** A program that prints faster than the screen can be drawn is made to wait. */
  #addUndrawn(chars: number): void {
    const wasBehind = this.#undrawn > MOST_UNDRAWN;
    this.#undrawn += chars;
    if (wasBehind !== this.#undrawn > MOST_UNDRAWN) this.#pty?.hold(!wasBehind);
  }
}
