import type { Proposal } from '../../../../src-shared/conversations';
import type { ShellKind } from '../../../terminals/shells/choice';
import type { OpenProject } from '../open-project';
import { type FolderView, viewFolder } from './folder-view';
import { proposeForNode } from './node';
import { proposeForPython } from './python';

type Proposer = (folder: FolderView) => Proposal | null | Promise<Proposal | null>;

/** Makes the proposal for a tool that fetches its dependencies and builds as it tests, and so needs no set-up. */
function alone(source: string | undefined, verify: string): Proposal | null {
  return source ? { source, verify, setup: null, needsSetup: false } : null;
}

/** A project's own wrapper script pins the tool's version, so it comes before the tool on the PATH. */
function wrapped(folder: FolderView, tool: string, wrapper: string, windowsWrapper: string): string {
  const found = folder.find(folder.isWindows ? windowsWrapper : wrapper);
  return found ? folder.program(found) : tool;
}

async function proposeForMake(folder: FolderView): Promise<Proposal | null> {
  const source = folder.find('GNUmakefile', 'Makefile', 'makefile');
  const text = source ? await folder.read(source) : '';
  const has = (target: string): boolean => new RegExp(`^${target}\\s*:(?!=)`, 'm').test(text);
  const test = ['test', 'check'].find(has);
  const build = ['build', 'all'].find(has);
  return test ? alone(source, folder.chain([build && `make ${build}`, `make ${test}`])) : null;
}

/** A language's own tool comes first: a `package.json` or a Makefile beside it often serves only the docs or the release. */
const PROPOSERS: readonly Proposer[] = [
  (folder) => alone(folder.find('go.mod'), 'go test ./...'),
  async (folder) => {
    const isWorkspace = /^\[workspace[\].]/m.test(await folder.read('Cargo.toml'));
    return alone(folder.find('Cargo.toml'), isWorkspace ? 'cargo test --workspace' : 'cargo test');
  },
  (folder) => alone(folder.find('pom.xml'), `${wrapped(folder, 'mvn', 'mvnw', 'mvnw.cmd')} -B test`),
  (folder) =>
    alone(
      folder.find('build.gradle.kts', 'build.gradle', 'settings.gradle.kts', 'settings.gradle'),
      `${wrapped(folder, 'gradle', 'gradlew', 'gradlew.bat')} test`,
    ),
  (folder) => (folder.find('pyproject.toml', 'setup.py') ? proposeForPython(folder) : null),
  proposeForNode,
  proposeForPython,
  (folder) => alone(folder.find('Package.swift'), 'swift test'),
  (folder) =>
    alone(
      folder.names.some((name) => /\.(slnx?|[cf]sproj)$/.test(name)) ? 'the .NET project' : undefined,
      'dotnet test',
    ),
  proposeForMake,
  (folder) =>
    alone(
      folder.find('CMakeLists.txt'),
      folder.chain(['cmake -B build', 'cmake --build build', 'ctest --test-dir build --output-on-failure']),
    ),
];

interface Options {
  /** The files that a change writes. If any are given, the proposal is for the tool that they belong to. */
  added?: readonly string[] | undefined;
  shell?: ShellKind;
}

/** Proposes commands for the shell that the project's commands run in. */
export function proposeFor(project: OpenProject, added?: readonly string[]): Promise<Proposal | null> {
  return propose(project.dir, { added, shell: project.shell().kind });
}

/** Proposes verify and set-up commands from the files at the top of a project. It runs nothing and saves nothing. */
export async function propose(dir: string, { added = [], shell = 'posix' }: Options = {}): Promise<Proposal | null> {
  const folder = await viewFolder(dir, added, shell);
  if (added.length > 0) {
    if (added.some((path) => /^(package(-lock)?\.json|pnpm-lock|yarn\.lock|bun\.lock)/.test(path)))
      return proposeForNode(folder);
    if (added.some((path) => /^(requirements|pyproject|setup\.|uv\.lock|poetry\.lock|Pipfile)/.test(path)))
      return proposeForPython(folder);
    // A manifest in a sub-folder is covered only by a workspace at the top.
    return added.some((path) => path.endsWith('/package.json')) ? proposeForNode(folder) : null;
  }
  const proposals = (await Promise.all(PROPOSERS.map(async (proposer) => proposer(folder)))).filter(
    (each) => each !== null,
  );
  return proposals.find(({ verify }) => verify !== null) ?? proposals[0] ?? null;
}
