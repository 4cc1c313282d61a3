import { promisify } from 'node:util';
import { deflate, deflateSync } from 'node:zlib';

/** Within one block of the disk, compressing saves nothing, and setting up zlib is most of the cost. */
const BLOCK_BYTES = 4096 - 11;
/** Up to this size, compressing is quicker than handing it to another thread. */
const SMALL_BYTES = 32 * 1024;
const ADLER_PRIME = 65_521;

/** A zlib stream of one block that is not compressed. See RFC 1950, and RFC 1951 section 3.2.4. */
function stored(bytes: Buffer): Buffer {
  let [low, high] = [1, 0];
  for (const byte of bytes) high += low += byte;
  const head = Buffer.from([0x78, 0x01, 0x01, 0, 0, 0, 0]);
  head.writeUInt16LE(bytes.length, 3);
  head.writeUInt16LE(0xff_ff - bytes.length, 5);
  const checksum = Buffer.alloc(4);
  checksum.writeUInt16BE(high % ADLER_PRIME, 0);
  checksum.writeUInt16BE(low % ADLER_PRIME, 2);
  return Buffer.concat([head, bytes, checksum]);
}

/** The content of the file in which git keeps an object. */
export async function looseForm(object: Buffer): Promise<Buffer> {
  if (object.length <= BLOCK_BYTES) return stored(object);
  return object.length <= SMALL_BYTES ? deflateSync(object) : promisify(deflate)(object);
}
