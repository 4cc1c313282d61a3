const PREFIX = 'output:';

/** Returns the path by which `read_file` reads a saved output or an attachment. */
export function outputPath(id: string): string {
  return PREFIX + id;
}

/** Returns the id in a saved output's path, or null for the path of an ordinary file. */
export function outputIdOf(path: string): string | null {
  return path.startsWith(PREFIX) ? path.slice(PREFIX.length) : null;
}
