import { ProblemError } from '../../../src-shared/problem';
import type { Engine } from '../../orchestrator/engine';
import { type Library, listingOf, loads, preloadLibrary, readLibrary } from '../../skills/library';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';

export function skillHandlers(engine: Engine, host: Host): HandlersFor<'skills'> {
  const { services } = engine;
  const library = (project: string | null): Library => readLibrary(services.homes(), project);
  const listed = ({ project, path }: { project: string | null; path: string }): Library['files'][number] => {
    const file = library(project).files.find((each) => each.path === path);
    if (file) return file;
    throw new ProblemError(`${path} is not among the skills and commands. Choose one from the list.`);
  };

  return {
    async 'skills.list'({ project }) {
      await preloadLibrary(services.homes(), project);
      return listingOf(library(project));
    },
    'skills.read'(request) {
      const file = listed(request);
      return loads(file) ? file.body : null;
    },
    'skills.reveal': (request) => host.reveal(listed(request).path),
    async 'skills.commands'({ conversationId }) {
      const conversation = engine.conversation(conversationId);
      await preloadLibrary(services.homes(), conversation.project.path);
      return conversation.slashCommands.list();
    },
  };
}
