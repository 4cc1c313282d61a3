import { randomBytes } from 'node:crypto';
import { unlinkSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { logSwallowed } from '../../common/diagnostics';

/**
 * The file from which a shell reads one command. Each command has a file of its own, because Docker Desktop may show a
 * container the old text of a file that was written again.
 */
export class CommandFile implements Disposable {
  /** Ends the file's name, and marks the shell's answers. Being new, it is in nothing that was printed or saved before. */
  readonly token = newToken();
  readonly #stem: string;

  constructor(stem: string, command: string) {
    this.#stem = stem;
    writeFileSync(`${stem}.${this.token}`, `${command}\n`);
  }

  hideIn(output: string, driver: string): string {
    return withoutScripts(output, driver, this.#stem);
  }

  [Symbol.dispose](): void {
    try {
      unlinkSync(`${this.#stem}.${this.token}`);
    } catch (error) {
      // On Windows a scanner may hold the file, which then goes with its folder.
      logSwallowed('removing a command file', error);
    }
  }
}

export function newToken(): string {
  return randomBytes(12).toString('hex');
}

/** Takes the paths of the driver script and of a shell's command files out of its output. */
export function withoutScripts(output: string, driver: string, stem: string): string {
  if (!output.includes(basename(driver)) && !output.includes(basename(stem))) return output;
  // A function that an earlier command defined names that command's file.
  const commandFile = new RegExp(`${anySpelling(stem)}\\.[0-9a-f]{24}`, 'g');
  return output.replaceAll(new RegExp(`${anySpelling(driver)}: `, 'g'), '').replaceAll(commandFile, 'shell');
}

/** Returns a pattern for a path. Git Bash knows `C:\dir` as `C:/dir`, and a container knows it as `/mnt/c/dir`. */
function anySpelling(path: string): string {
  const [, drive, rest = ''] = /^([a-z]:)?(.*)$/is.exec(path) ?? [];
  const names = rest.split(/[\\/]/).map((name) => RegExp.escape(name));
  return `${drive ? `(?:${drive}|/mnt/[a-z])` : ''}${names.join('[\\\\/]')}`;
}
