import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';

const STATES = { [Buffer.from('0')[0]]: false, [Buffer.from('1')[0]]: true };

/** Reads the fuses of an executable, under the names that electron-builder.yml gives them. */
export async function readFuses(executable) {
  const wire = await getCurrentFuseWire(executable);
  const known = Object.entries(FuseV1Options).filter(([, index]) => typeof index === 'number');
  return Object.fromEntries(known.map(([name, index]) => [name[0].toLowerCase() + name.slice(1), STATES[wire[index]]]));
}
