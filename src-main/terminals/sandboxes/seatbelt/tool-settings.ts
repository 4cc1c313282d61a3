import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Environment } from '../../environment';
import type { ShellContext } from '../../launcher';
import { findProgram, searchPath } from '../../paths';
import { saveCopy } from '../redacted-files';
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
  const copyOf = (end: string): string | undefined =>
    redacted.filter(({ path }) => path.endsWith(end)).map(({ text }) => saveCopy(folder.control, text))[0];
  const [npmrc, maven, git] = ['npmrc', 'settings.xml', '.gitconfig'].map(copyOf);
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
