import { plural } from '../../../src-shared/text';
import { Screen } from './screen';

const KEPT_AT_EACH_END = 4_000_000;
const LIVE_PER_SECOND = 200_000;
const LONGEST_ESCAPE = 4096;

/* oxlint-disable no-control-regex -- these are what the patterns are for */
const CONTROLS = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])|[\0-\x08\x0b-\x1f\x7f]/g;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
/* oxlint-enable no-control-regex */

/** Turns what a terminal prints into plain text of bounded size. A progress display leaves only its last state. */
export class Output {
  #unfinished = '';
  readonly #screen = new Screen();
  /** Whether the cursor has gone back, so that the live view, which only grows, needs a new line. */
  #isRedrawing = false;
  #head = '';
  #tail = '';
  #older = '';
  #length = 0;
  #liveSince = 0;
  #liveLength = 0;
  readonly #onText: ((text: string) => void) | undefined;

  constructor(onText?: (text: string) => void) {
    this.#onText = onText;
  }

  write(chunk: string): void {
    const raw = this.#unfinished + chunk;
    this.#unfinished = UNFINISHED.exec(raw.slice(-LONGEST_ESCAPE))?.[0] ?? '';
    this.#draw(raw.slice(0, raw.length - this.#unfinished.length));
  }

  end(): string {
    this.#draw(this.#unfinished);
    this.#settle(this.#screen.text());
    const tail = (this.#older + this.#tail).slice(-KEPT_AT_EACH_END);
    const cut = this.#length - this.#head.length - tail.length;
    return `${this.#head}${cut ? `\n[… ${plural(cut, 'character')} cut …]\n` : ''}${tail}`.toWellFormed();
  }

  #draw(raw: string): void {
    const text = raw.replaceAll('\r\n', '\n');
    let live = '';
    let at = 0;
    const print = (end: number): void => {
      const part = text.slice(at, end);
      if (!part) return;
      live += this.#isRedrawing && !part.startsWith('\n') ? `\n${part}` : part;
      this.#isRedrawing = false;
      this.#screen.write(part);
    };
    for (const { 0: control, 1: number = '', 2: action, index } of text.matchAll(CONTROLS)) {
      print(index);
      at = index + control.length;
      const isPlacing = action === 'H' || action === 'f';
      if (control === '\r' || action === 'G' || isPlacing) this.#isRedrawing ||= !this.#screen.isLineEmpty;
      if (control === '\r') this.#screen.carriageReturn();
      else if (control === '\b') this.#screen.backspace();
      else if (isPlacing) this.#screen.place(...placeIn(number));
      else if (action) this.#screen.control(action, Number(number));
    }
    print(text.length);
    this.#settle(this.#screen.takeSettled());
    if (live) this.#show(live);
  }

  #settle(text: string): void {
    this.#length += text.length;
    const room = KEPT_AT_EACH_END - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length >= KEPT_AT_EACH_END) [this.#older, this.#tail] = [this.#tail, ''];
  }

  #show(text: string): void {
    const now = performance.now();
    if (now - this.#liveSince >= 1000) [this.#liveSince, this.#liveLength] = [now, 0];
    if (this.#liveLength > LIVE_PER_SECOND) return;
    this.#liveLength += text.length;
    this.#onText?.(this.#liveLength > LIVE_PER_SECOND ? `${text}\n[… too fast to show …]\n` : text);
  }
}

/** Reads `ROW;COLUMN`, in which a number that is left out is 1. */
function placeIn(numbers: string): [row: number, column: number] {
  const [row, column] = numbers.split(';').map(Number);
  return [row || 1, column || 1];
}
