import { appendFileSync } from 'node:fs';
import type { Engine } from '../../orchestrator/engine';
import { diskUsage, freeDisk } from '../../orchestrator/projects/disk';
import { backendOf } from '../../orchestrator/projects/open-project';
import { listInstructions } from '../../orchestrator/prompts/instructions/listing';
import { ownFile } from '../../orchestrator/prompts/instructions/places';
import { isFolder } from '../../terminals/paths';
import { whyNoEffect } from '../../terminals/sandboxes/allowed';
import { shortPath, signInFiles } from '../../terminals/sandboxes/hidden-paths';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';

type Prefix = 'settings' | 'isolation' | 'disk';

export function settingsHandlers(engine: Engine, host: Host): HandlersFor<Prefix> {
  const { home, settings, terminals } = engine.services;
  return {
    'settings.instructions': ({ project }) => listInstructions(engine.services.homes(), project),
    'settings.revealInstructions'() {
      appendFileSync(ownFile(home), '');
      host.reveal(ownFile(home));
    },
    'settings.set': ({ path, value }) => settings.set(path, value),
    // A whole folder of keys, such as `.ssh`, is not offered with one click.
    'settings.credentialFiles': () =>
      signInFiles(home, process.env)
        .filter((path) => !isFolder(path))
        .map(shortPath),
    'settings.ineffectivePaths': ({ project, paths }) =>
      Object.fromEntries(
        paths.flatMap((path) => {
          const reason = whyNoEffect(path, { musterHome: home, project });
          return reason ? [[path, reason]] : [];
        }),
      ),
    'isolation.probe'({ project }) {
      const current = settings.current();
      return terminals.isolation(backendOf(current, project ?? '', 'subagent', true), current.sandbox.network);
    },
    'disk.usage': () => diskUsage(engine),
    'disk.free': ({ dropUnlanded }) => freeDisk(engine, dropUnlanded),
  };
}
