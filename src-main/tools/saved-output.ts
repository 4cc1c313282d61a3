const PREFIX = 'output:';

/** The path by which `read_file` reads a saved output or an attachment. */
export function outputPath(id: string): string {
  return PREFIX + id;
}

/** Null for the path of a file. */
export function outputIdOf(path: string): string | null {
  return path.startsWith(PREFIX) ? path.slice(PREFIX.length) : null;
}
