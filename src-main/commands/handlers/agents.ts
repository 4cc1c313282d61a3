import type { AgentFields, AgentFile } from '../../../src-shared/agents';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import type { Engine } from '../../orchestrator/engine';
import { loads, readLibrary } from '../../skills/library';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';

interface FileRequest {
  project: string | null;
  path: string;
}

export function agentHandlers(engine: Engine, host: Host): HandlersFor<'agents'> {
  const { agents } = engine.services;
  const owned = ({ project, path }: FileRequest): string => {
    if (agents.owns(project, path)) return path;
    throw new ProblemError(`${path} is not a file of the agent library. Choose an agent from the list.`);
  };
  const read = ({ project, path }: FileRequest): AgentFile | null => {
    if (!agents.owns(project, path)) return null;
    const { text, version } = agents.read(path);
    const builtIn = agents.builtInState(path, version);
    return { text, version, check: agents.check(text, path), builtIn, product: agents.productOf(path) };
  };
  // Front matter that does not parse cannot have fields set, but must still be checked and saved as it is.
  const edited = ({ text, fields }: { text: string; fields: AgentFields }, path?: string): string =>
    Object.keys(fields).length ? agents.applyFields(text, fields, path) : text;

  return {
    async 'agents.list'({ project }) {
      await agents.preload(project);
      return agents.list(project);
    },
    'agents.read': read,
    'agents.preview'(request) {
      const text = edited(request, request.fileName);
      return { text, check: agents.check(text, request.fileName) };
    },
    'agents.save'(request) {
      const { project, path, version } = request;
      if (!agents.owns(project, path)) return { saved: false, file: null };
      const text = edited(request, path);
      if (agents.read(path).version === version) agents.requireFreeName(project, path, text);
      return { saved: agents.save(path, text, version), file: read(request) };
    },
    'agents.create': (request) => agents.create(request.project, edited(request, request.from), request.from),
    'agents.dependents'({ project, path }) {
      const { files } = readLibrary(engine.services.homes(), project);
      const commands = files
        .filter(loads)
        .map(({ name, body, fork }) => ({ name, prompt: body, agent: fork?.agent ?? null }));
      return agents.dependents(project, path, commands);
    },
    'agents.duplicate': (request) => agents.duplicate(request.project, owned(request), request.text),
    async 'agents.trash'(request) {
      await host.trash(owned(request)).catch((error: unknown) => {
        throw new ProblemError(
          `No trash could take ${request.path} (${messageOf(error)}), so it is kept. To delete it for good, remove it from its folder.`,
        );
      });
    },
    'agents.reveal': (request) => host.reveal(owned(request)),
    'agents.reset': (request) => agents.reset(owned(request)),
  };
}
