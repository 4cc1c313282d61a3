import { randomBytes } from 'node:crypto';

export interface Frame {
  label: string;
  body: Buffer;
}

const LONGEST_LABEL = 100;

/** Splits a stream into frames. A frame is its bytes, and then a line with the nonce and a label. */
export class Frames {
  /** A shell cannot cheaply tell the length of what it is about to send, so a frame ends at a line with this in it. */
  readonly nonce = randomBytes(12).toString('hex');
  readonly #boundary = Buffer.from(`\n${this.nonce} `);
  readonly #mostBytes: number;
  #earlier: Buffer[] = [];
  #size = 0;
  /** The latest bytes, which may be the start of a boundary and its label. */
  #rest: Buffer = Buffer.alloc(0);

  constructor(mostBytes: number) {
    this.#mostBytes = mostBytes;
  }

  /** Returns the frames that this chunk completes. Throws if one grows past the limit. */
  take(chunk: Buffer): Frame[] {
    const frames: Frame[] = [];
    let rest: Buffer = Buffer.concat([this.#rest, chunk]);
    for (;;) {
      const at = rest.indexOf(this.#boundary);
      const end = at < 0 ? -1 : rest.indexOf('\n', at + 1);
      if (end < 0) break;
      const label = rest.toString('latin1', at + this.#boundary.length, end);
      frames.push({ label, body: Buffer.concat([...this.#earlier, rest.subarray(0, at)]) });
      [this.#earlier, this.#size, rest] = [[], 0, rest.subarray(end + 1)];
    }
    const settled = Math.max(0, rest.length - this.#boundary.length - LONGEST_LABEL);
    if (settled > 0) this.#earlier.push(rest.subarray(0, settled));
    this.#size += settled;
    this.#rest = rest.subarray(settled);
    if (this.#size > this.#mostBytes) throw new Error('It sent more than it had been asked for.');
    return frames;
  }
}
