import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Environment } from '../../environment';
import type { ShellContext } from '../../launcher';
import { existingPaths, findProgram, searchPath } from '../../paths';
import { readSettings, saveCopy } from '../redacted-files';
import swiftScript from './swift.sh?raw';

/** Without these variables, tools write to ~/Library/Caches or the like. Each has a sub-folder of the project's cache. */
const MOVED = {
  CLANG_MODULE_CACHE_PATH: 'clang',
  SWIFTPM_MODULECACHE_OVERRIDE: 'clang',
  CCACHE_DIR: 'ccache',
  COURSIER_CACHE: 'coursier',
  electron_config_cache: 'electron',
  GOLANGCI_LINT_CACHE: 'golangci-lint',
  STATICCHECK_CACHE: 'staticcheck',
  // Go keeps its checksum database here, wherever its modules are.
  GOPATH: 'go',
};

/** Returns the variables that keep tools' writes inside the sandbox, and stop them from starting one of their own. */
export function toolSettings(context: ShellContext, cache: string): Environment {
  const { tmp } = context.folder;
  return {
    ...Object.fromEntries(Object.entries(MOVED).map(([name, dir]) => [name, join(cache, dir)])),
    TMPDIR: tmp,
    // This is where zsh puts here-documents.
    TMPPREFIX: join(tmp, 'zsh'),
    PUPPETEER_DANGEROUS_NO_SANDBOX: 'true',
    ...withSwiftStandIn(context),
  };
}

/** Seatbelt cannot put a copy in a file's place, so the tools that allow it are pointed at a copy without secrets. */
export function redactedSettings(
  { folder, environment }: ShellContext,
  redacted: readonly { path: string; text: string }[],
): Environment {
  const copyOf = (...files: string[]): string | undefined => {
    // A settings file is often a link into a repository of dotfiles, where it has another name.
    const paths = existingPaths(files);
    const texts = paths.map((file) => redacted.find(({ path }) => path === file)?.text);
    if (texts.every((text) => text === undefined)) return undefined;
    return saveCopy(folder.control, paths.map((path, index) => texts[index] ?? readSettings(path)).join('\n'));
  };
  const home = homedir();
  const { npm_config_userconfig: ownNpmrc, GIT_CONFIG_GLOBAL: ownGit, XDG_CONFIG_HOME: config } = environment;
  const npmrc = copyOf(ownNpmrc || join(home, '.npmrc'));
  const maven = copyOf(join(home, '.m2', 'settings.xml'));
  // Git reads both of its files, and every command of git's fails if Seatbelt refuses either.
  const git = ownGit
    ? copyOf(ownGit)
    : copyOf(join(config || join(home, '.config'), 'git', 'config'), join(home, '.gitconfig'));
  return {
    ...(npmrc && { npm_config_userconfig: npmrc }),
    ...(maven && { MAVEN_ARGS: `${environment.MAVEN_ARGS ?? ''} --settings ${maven}`.trim() }),
    ...(git && { GIT_CONFIG_GLOBAL: git }),
  };
}

function withSwiftStandIn({ folder, environment }: ShellContext): Environment {
  const swift = findProgram('swift', searchPath(environment.PATH));
  if (!swift) return {};
  const dir = join(folder.control, 'bin');
  if (!existsSync(dir)) {
    mkdirSync(dir);
    symlinkSync(swift, join(dir, 'real-swift'));
    writeFileSync(join(dir, 'swift'), swiftScript, { mode: 0o755 });
  }
  return { PATH: `${dir}${delimiter}${environment.PATH}` };
}
