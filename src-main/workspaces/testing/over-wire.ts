import type { FileOperations } from '../file-operations';

/** Copies each request and each result, as a wire would, which fails for all but plain data. It lists the round trips. */
export function overWire(far: FileOperations) {
  const trips: string[] = [];
  const operations = ['resolve', 'read', 'write', 'list', 'search', 'git'].map((name) => [
    name,
    async (request: unknown, signal?: AbortSignal) => {
      trips.push(name);
      return structuredClone(await far[name](structuredClone(request), signal));
    },
  ]);
  const files: FileOperations = { project: far.project, ...Object.fromEntries(operations) };
  return { files, trips };
}
