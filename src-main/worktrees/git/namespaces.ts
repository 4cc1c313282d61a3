const prefixes = new Map<string, readonly string[]>();

/**
 * Until the result is disposed of, git runs behind this `nsenter` command in the folder and below it. Git resolves
 * every path, so from outside it cannot work in a folder that is mounted in another namespace.
 */
export function runGitInside(root: string, enter: readonly string[]): Disposable {
  prefixes.set(`${root}/`, enter);
  return { [Symbol.dispose]: () => prefixes.delete(`${root}/`) };
}

/** Returns how to start git with these arguments in a folder. */
export function gitCommand(args: readonly string[], cwd: string): { program: string; args: string[]; cwd: string } {
  const [program, ...options] = prefixes.entries().find(([root]) => `${cwd}/`.startsWith(root))?.[1] ?? [];
  if (!program) return { program: 'git', args: [...args], cwd };
  return { program, args: [...options, `--wd=${cwd}`, 'git', ...args], cwd: '/' };
}
