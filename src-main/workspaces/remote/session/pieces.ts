import { PassThrough } from 'node:stream';

/** A pump stays 16 pieces ahead at most, so a piece that is further ahead is not one of its. */
const MOST_AHEAD = 64;

/** One output of a program on another machine. After a dropped link its pieces may come twice, and in any order. */
export class Pieces {
  readonly stream = new PassThrough();
  readonly #ended = Promise.withResolvers<void>();
  /** Resolves when all of the output is in `stream`. */
  readonly ended = this.#ended.promise;
  readonly #early = new Map<number, Buffer>();
  readonly #onTaken: (number: number, bytes: number) => void;
  #next = 1;

  /** `onTaken` is called when the reader has room for a piece, so a slow reader slows the program down. */
  constructor(onTaken: (number: number, bytes: number) => void) {
    this.#onTaken = onTaken;
  }

  add(number: number, body: Buffer): void {
    if (number >= this.#next && number < this.#next + MOST_AHEAD) this.#early.set(number, body);
    for (let piece; (piece = this.#early.get(this.#next));) {
      const own = this.#next++;
      const { length } = piece;
      this.#early.delete(own);
      if (length === 0) this.end();
      if (this.stream.writable) this.stream.write(piece, () => this.#onTaken(own, length));
      else this.#onTaken(own, length);
    }
  }

  end(): void {
    this.stream.end();
    this.#ended.resolve();
  }
}
