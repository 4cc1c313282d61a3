import { randomInt } from 'node:crypto';

/** The alphabet leaves out the letters that are mistaken for digits. */
const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';

/** Returns an id that is short enough for a model to copy and for a person to type. */
export function newId(): string {
  return Array.from({ length: 10 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
}
