import { z } from 'zod';
import { ProblemError } from '../../../src-shared/problem';
import { refuseIfSealed } from '../../workspaces/refusals';
import type { RunFolder } from '../run-folder';
import { defineTool } from '../tool';

/** Matches a revision or a range. It cannot begin like an option or an absolute path. */
const REF = /^[\p{L}\p{N}_@][\p{L}\p{N}_@./{}^~+#-]*$/u;
const LOG_FORMAT = ['--max-count=50', '--date=short', '--format=%h %ad %an: %s'];

const schema = z.object({
  command: z.enum(['status', 'diff', 'log', 'show']),
  ref: z.string().optional().describe('A commit or range; for show, also REF:PATH'),
  path: z.string().optional(),
});

export const gitReadTool = defineTool({
  name: 'git_read',
  description: "Read git's status, diff (with untracked files), log, or one commit.",
  concurrent: true,
  schema,
  async run(request, context) {
    const folder = await context.folder();
    refuseIfSealed(folder.reach);
    const output = await folder.files.git(await gitArguments(folder, request), context.signal);
    return { text: output.trim() ? output : `git ${request.command} has nothing to show.` };
  },
});

async function gitArguments(folder: RunFolder, { command, ref, path }: z.infer<typeof schema>): Promise<string[]> {
  const colon = command === 'show' && ref ? ref.indexOf(':') : -1;
  if (ref && colon > 0) {
    // Without the dot, git would start from the top of the repository, which may be above the folder.
    return ['show', `${checkedRef(ref.slice(0, colon))}:./${await checkedPath(folder, ref.slice(colon + 1))}`];
  }
  const refs = ref ? [checkedRef(ref)] : [];
  const paths = path ? [(await checkedPath(folder, path)).replace(/^[:-]/, './$&')] : [];
  const pathsOrFolder = path ? paths : ['.'];
  switch (command) {
    case 'status':
      return ['status', '--short', '--branch', ...(path ? ['--', ...paths] : [])];
    case 'diff':
      return ['diff', ...refs, '--', ...pathsOrFolder];
    case 'log':
      return ['log', ...LOG_FORMAT, ...refs, '--', ...paths];
    case 'show':
      return ['show', ...refs, '--', ...pathsOrFolder];
  }
}

function checkedRef(ref: string): string {
  // `git diff` compares plain files when an argument is a path that leaves the repository.
  if (REF.test(ref) && !ref.split('/').includes('..')) return ref;
  throw new ProblemError(`"${ref}" is not a ref. Give one such as HEAD~2, main or main..topic, and a file in path.`);
}

function checkedPath({ files, reach }: RunFolder, path: string): Promise<string> {
  return files.resolve({ path, purpose: 'git', reach });
}
