import { basename, extname } from 'node:path';
import { type ProjectFile, readStart } from './project-files';

/**
 * These are the kinds of file that no system runs on opening. The kinds that do run are too many to list, and differ
 * between systems: Windows runs `.js` and `.py`, and a browser runs the scripts in `.html`, `.svg` and `.xml`.
 */
const DOCUMENTS = new Set(
  [
    'txt text log md markdown rst adoc tex csv tsv json jsonl yaml yml toml ini diff patch',
    'pdf docx xlsx pptx png jpg jpeg gif webp bmp avif tif tiff mp3 wav flac ogg mp4 mov webm',
    'c h cc cpp hpp cs go rs java kt swift ts tsx css scss sql proto graphql',
  ].flatMap((line) => line.split(' ')),
);

/** Matches the start of a program. Some desktops go by a file's content, whatever its name says. */
const PROGRAM = /^(#!|MZ|\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe)|^\s*\[Desktop Entry\]/;

/** Returns why the system must not be asked to open this file, or null if opening it is safe. */
export async function reasonNotToOpen(file: ProjectFile): Promise<string | null> {
  const name = basename(file.real);
  // Windows reads what follows a colon as a stream of the file that is named before it.
  if (name.includes(':') || !DOCUMENTS.has(extname(name).slice(1).toLowerCase()))
    return 'opening a file of this kind can run it';
  // Node reports no file as executable on Windows.
  if (file.mode & 0o111) return 'it is marked as executable';
  return PROGRAM.test((await readStart(file, 256)).toString('latin1')) ? 'it holds a program or a script' : null;
}
