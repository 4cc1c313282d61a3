import { shell } from 'electron';
import { ProblemError } from '../../../src-shared/problem';
import type { HandlersFor } from '../../app/ipc';
import { slashCommands } from '../../orchestrator/conversation/slash-commands';
import type { Engine } from '../../orchestrator/engine';
import { preload } from '../../orchestrator/preload';
import { type Library, listingOf, loads, readLibrary } from '../../skills/library';

export function skillHandlers(engine: Engine): HandlersFor<'skills'> {
  const { services } = engine;
  const library = (project: string | null): Library =>
    readLibrary({ home: services.home, userHome: services.userHome() }, project);
  const listed = ({ project, path }: { project: string | null; path: string }): Library['files'][number] => {
    const file = library(project).files.find((each) => each.path === path);
    if (file) return file;
    throw new ProblemError(`${path} is not among the skills and commands. Choose one from the list.`);
  };

  return {
    async 'skills.list'({ project }) {
      await preload(services, project);
      return listingOf(library(project));
    },
    'skills.read'(request) {
      const file = listed(request);
      return loads(file) ? file.body : null;
    },
    'skills.reveal': (request) => shell.showItemInFolder(listed(request).path),
    async 'skills.commands'({ conversationId }) {
      await preload(services, engine.conversation(conversationId).info().project);
      return slashCommands(engine.conversation(conversationId));
    },
  };
}
