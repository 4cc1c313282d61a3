import type { Platform } from './platform';

/** These name a device whatever follows a dot, so `nul.txt` does too. */
const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|com[1-9¹²³]|lpt[\d¹²³]) *(\.|$)/i;
/** A colon would name a hidden stream of another file, as in `.env::$DATA`. */
// oxlint-disable-next-line no-control-regex -- Windows forbids these characters in a name.
const FORBIDDEN = /[<>:"|?*\\\u0000-\u001f]/;
/** Matches `.git`, and the other spellings that NTFS takes for it. */
const GIT_FOLDER = /^(\.git[. ]*|git~1)(:.*)?$/i;

function faultOfName(name: string): string | null {
  if (name === '.' || name === '..') return null;
  if (DEVICE.test(name)) return `Windows keeps the name ${name} for a device`;
  if (/[. ]$/.test(name)) return 'on Windows a name cannot end in a dot or a space';
  const [character] = FORBIDDEN.exec(name) ?? [];
  return character ? `on Windows a name cannot hold ${character < ' ' ? 'a control character' : character}` : null;
}

/**
 * Says why the system cannot have a file at this path, which has forward slashes and no drive, or returns null. Node
 * can make such a file on Windows, but git and most other programs can then neither open nor delete it.
 */
export function whyUnfit(path: string, platform: Platform): string | null {
  return platform === 'win32' ? (path.split('/').map(faultOfName).find(Boolean) ?? null) : null;
}

/** Reads a path as a model gives it. On Windows that may be Git Bash's `/c/dir` or the long form `\\?\C:\dir`. */
export function plainPath(path: string, platform: Platform): string {
  if (platform !== 'win32') return path;
  return path
    .replaceAll('\\', '/')
    .replace(/^\/\/\?\/UNC\//i, '//')
    .replace(/^\/\/\?\/(?=[a-z]:)/i, '')
    .replace(/^\/([a-z])(\/|$)/i, (_, drive: string) => `${drive.toUpperCase()}:/`);
}

/** The same for any two paths that may name one file, on a disk that ignores letter case and Unicode forms. */
export function foldedText(path: string): string {
  // Lower case alone would keep the two forms of a Greek sigma apart.
  return path.normalize().toUpperCase().toLowerCase().replaceAll('ς', 'σ');
}

export function isGitFolder(name: string): boolean {
  // HFS+ ignores invisible characters in a name.
  return GIT_FOLDER.test(name.replaceAll(/\p{Cf}/gu, ''));
}

/** Whether macOS keeps this file for itself: Finder's view of a folder, or a file's attributes on a foreign disk. */
export function isFinderFile(path: string): boolean {
  return /(^|\/)(\.DS_Store|\._[^/]+)$/.test(path);
}
