/** How a program gets into the namespace in which a folder is mounted, and the folder's path there. */
export interface Inside {
  command: readonly string[];
  path: string;
}

const mounted = new Map<string, Inside>();

/**
 * Until the result is disposed of, git enters a namespace to work in this folder or below it. Git resolves every path,
 * so from outside it cannot reach a folder that is mounted only there.
 */
export function runGitInside(root: string, inside: Inside): Disposable {
  mounted.set(root, inside);
  return { [Symbol.dispose]: () => mounted.delete(root) };
}

function insideOf(path: string): Inside | undefined {
  const [root, inside] = mounted.entries().find(([each]) => `${path}/`.startsWith(`${each}/`)) ?? [];
  return inside && { ...inside, path: inside.path + path.slice(root?.length) };
}

/** Returns a path as git must be given it. */
export function pathForGit(path: string): string {
  return insideOf(path)?.path ?? path;
}

/** Returns how to start git with these arguments and variables in a folder. */
export function gitCommand(
  args: readonly string[],
  cwd: string,
  env: Record<string, string> = {},
): { program: string; args: readonly string[]; cwd: string; env: Record<string, string> } {
  const { command: [program, ...options] = [], path = cwd } = insideOf(cwd) ?? {};
  if (!program) return { program: 'git', args, cwd, env };
  const translated = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, pathForGit(value)]));
  return { program, args: [...options, 'git', '-C', path, ...args], cwd: '/', env: translated };
}
