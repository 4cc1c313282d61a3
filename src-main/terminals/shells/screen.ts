/** The width of the pseudo-terminals, at which a long line takes another row. */
const COLUMNS = 200;
/** How far up a progress display can reach. */
const REDRAWABLE = { lines: 100, characters: 16_000 };

/**
 * The last lines that a terminal has printed, with a cursor, so that a progress display leaves only its last state.
 * A command that clears the whole screen is ignored, since a model cannot scroll back.
 */
export class Screen {
  #lines = [''];
  #row = 0;
  #column = 0;
  #hasReturned = false;
  /** The row of the terminal that the cursor was last put on, until it leaves that line. */
  #placedOn: number | null = null;

  get isLineEmpty(): boolean {
    return !this.#lines[this.#row];
  }

  write(text: string): void {
    const [first = '', ...rest] = text.split('\n');
    this.#put(first);
    if (rest.length > 0) this.#placedOn = null;
    const below = rest.splice(0, this.#lines.length - 1 - this.#row);
    for (const line of below) {
      this.#row++;
      this.#column = 0;
      this.#put(line);
    }
    if (rest.length === 0) return;
    this.#lines = this.#lines.concat(rest);
    this.#row = this.#lines.length - 1;
    this.#column = rest.at(-1)?.length ?? 0;
  }

  backspace(): void {
    this.#column = Math.max(0, this.#column - 1);
  }

  /** Text after a carriage return takes the place of the whole line. */
  carriageReturn(): void {
    this.#column = 0;
    this.#hasReturned = true;
  }

  /**
   * Puts the cursor at a place on the terminal, which is how programs on Windows move it. Which of our lines is on that
   * row is not known, so a new row becomes a new line: text may then repeat, but none is lost or run together.
   */
  place(row: number, column: number): void {
    if (row !== this.#placedOn && !this.isLineEmpty) {
      this.#row = this.#lines.push('') - 1;
    }
    this.#placedOn = row;
    this.#column = Math.min(column, COLUMNS) - 1;
    this.#hasReturned = false;
  }

  /** Carries out a control sequence, given by its last letter and its number. */
  control(action: string, number: number): void {
    const count = Math.min(number || 1, COLUMNS);
    const line = this.#lines[this.#row] ?? '';
    if ('ABEF'.includes(action)) this.#placedOn = null;
    if (action === 'A' || action === 'F') this.#up(count);
    if (action === 'B' || action === 'E') this.#row = Math.min(this.#row + count, this.#lines.length - 1);
    if (action === 'E' || action === 'F') this.#column = 0;
    if (action === 'C') this.#column += count;
    if (action === 'D') this.#column = Math.max(0, this.#column - count);
    if (action === 'G') this.#column = count - 1;
    if ('CDG'.includes(action)) this.#hasReturned = this.#column === 0 && action === 'G';
    if (action === 'K') this.#lines[this.#row] = [line.slice(0, this.#column), line, ''][number] ?? line;
    if (action === 'X') this.#lines[this.#row] = blanked(line, this.#column, count);
    if (action === 'J' && number === 0) this.#lines.splice(this.#row, Infinity, line.slice(0, this.#column));
  }

  /** Removes and returns the text that has scrolled out of the cursor's reach. */
  takeSettled(): string {
    const count = Math.max(0, Math.min(this.#row, this.#lines.length - REDRAWABLE.lines));
    let settled = this.#lines.splice(0, count).join('\n') + (count > 0 ? '\n' : '');
    this.#row -= count;
    const line = this.#lines[this.#row] ?? '';
    if (this.#column <= 2 * REDRAWABLE.characters) return settled;
    // One endless line must not be copied again at every write.
    const cut = this.#column - REDRAWABLE.characters;
    settled += [...this.#lines.splice(0, this.#row), line.slice(0, cut)].join('\n');
    [this.#lines[0], this.#row, this.#column] = [line.slice(cut), 0, REDRAWABLE.characters];
    return settled;
  }

  /** Returns all the remaining text, without the emptied lines below the cursor. */
  text(): string {
    const last = Math.max(
      this.#row,
      this.#lines.findLastIndex((line) => line !== ''),
    );
    return this.#lines.slice(0, last + 1).join('\n');
  }

  #put(text: string): void {
    const line = this.#hasReturned && text ? '' : (this.#lines[this.#row] ?? '');
    this.#hasReturned = false;
    if (!text) return;
    const before = line.length === this.#column ? line : line.slice(0, this.#column).padEnd(this.#column);
    this.#lines[this.#row] = before + text + line.slice(this.#column + text.length);
    this.#column += text.length;
  }

  #up(rows: number): void {
    for (let left = rows; left > 0 && this.#row > 0;) {
      this.#row--;
      left -= Math.ceil((this.#lines[this.#row]?.length || 1) / COLUMNS);
    }
  }
}

/** Returns the line with `count` of its characters erased. */
function blanked(line: string, from: number, count: number): string {
  const after = line.slice(from + count);
  return after ? line.slice(0, from).padEnd(from + count) + after : line.slice(0, from);
}
