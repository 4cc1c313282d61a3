import { existsSync, statSync } from 'node:fs';

/*
 * Takes the arguments of sandbox-exec, and prints a bubblewrap command that enforces what the profile says of the paths
 * that exist, and of the network as a whole. A refusal reads "Read-only file system", not "Operation not permitted".
 */

// Node needs the file's extension, which the project's imports otherwise leave out.
const { readProfile }: typeof import('./reader') = await import(new URL('reader.ts', import.meta.url).href);
const profile = readProfile(process.argv.slice(2));
const paths = ['/', ...profile.paths].filter((path) => existsSync(path)).sort((a, b) => a.length - b.length);
const emptied: string[] = [];

const mounts = paths.flatMap((path) => {
  const isFolder = statSync(path).isDirectory();
  const name = isFolder ? `${path.replace(/\/$/, '')}/any` : path;
  if (profile.allows('file-write-data', name)) return ['--bind', path, path];
  if (profile.allows('file-read-data', name)) return ['--ro-bind', path, path];
  // A device on an ordinary mount cannot be opened.
  if (!isFolder) return ['--ro-bind', '/dev/null', path];
  emptied.push(path);
  return ['--tmpfs', path];
});
const words = [
  'bwrap',
  ...mounts,
  ...emptied.flatMap((path) => ['--remount-ro', path]),
  ...'--dev-bind /dev /dev --bind /proc /proc --cap-drop ALL'.split(' '),
  ...(profile.allows('network-outbound', 'elsewhere:443') ? [] : ['--unshare-net']),
  ...profile.command,
];
process.stdout.write(words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`).join(' '));
