import { existsSync, readdirSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { findPackageJSON } from 'node:module';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { isFinderFile } from '../../common/path-names';
import { THIS_PLATFORM } from '../../common/platform';

export interface ModelFile {
  id: string;
  path: string;
  /** Whether the file is in Muster's own folder, so that Muster may delete it. */
  downloaded: boolean;
}

export function idOf(path: string): string {
  return basename(path).replace(/\.gguf$/i, '');
}

/** Lists the models in Muster's folder, and then the files that the user chose. */
export function modelFiles(dir: string, chosen: readonly string[]): ModelFile[] {
  const own = existsSync(dir) ? readdirSync(dir).filter((name) => /\.gguf$/i.test(name) && !isFinderFile(name)) : [];
  const paths = [...own.map((name) => join(dir, name)), ...chosen];
  return paths
    .map((path, index) => ({ id: idOf(path), path, downloaded: index < own.length }))
    .filter((file, index, all) => all.findIndex(({ id }) => id === file.id) === index);
}

export async function requireGguf(path: string): Promise<void> {
  const start = Buffer.alloc(4);
  try {
    await using file = await open(path);
    await file.read(start);
  } catch (error) {
    throw new ProblemError(`${path} cannot be read (${messageOf(error)}). Choose the model's file again.`, 'models');
  }
  if (start.toString() !== 'GGUF') {
    throw new ProblemError(`${path} is not a GGUF model. Choose a file that ends in .gguf.`, 'models');
  }
}

/** Says why the runtime cannot run here, or returns null. npm may silently skip its binary, an optional package. */
export function whyUnavailable(entry: string): string | null {
  const [platform, arch] = [THIS_PLATFORM, process.arch];
  const system = platform === 'darwin' ? 'mac' : platform === 'win32' ? 'win' : platform;
  const build = `${system}-${arch}${system === 'mac' && arch === 'arm64' ? '-metal' : ''}`;
  try {
    const library = findPackageJSON('node-llama-cpp', pathToFileURL(entry));
    if (library && findPackageJSON(`@node-llama-cpp/${build}`, pathToFileURL(library))) return null;
  } catch {
    // `findPackageJSON` throws for a package that is not installed.
  }
  return `This copy of Muster has no built-in runtime for ${build}. Install it again with its optional packages, or connect a provider or a local server such as Ollama.`;
}
