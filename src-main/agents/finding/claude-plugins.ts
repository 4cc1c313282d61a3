import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { contains } from '../../common/within';
import { readSmallText } from '../files';

const installSchema = z.object({ installPath: z.string(), projectPath: z.string().optional() });
/** The first version of Claude Code's file had one install for each plugin, where later ones have a list. */
const installedSchema = z.object({ plugins: z.record(z.string(), z.union([z.array(installSchema), installSchema])) });
const settingsSchema = z.object({ enabledPlugins: z.record(z.string(), z.unknown()).default({}) });

interface Plugins {
  /** Each plugin's name, by its folder. */
  names: Map<string, string>;
  faults: { path: string; message: string }[];
}

/** Finds the plugins that are installed in Claude Code and switched on. `projectFolders` are nearest first. */
export function claudePlugins(claudeDir: string, projectFolders: readonly string[]): Plugins {
  const faults: Plugins['faults'] = [];
  const read = <Value>(path: string, schema: z.ZodType<Value>): Value | undefined => {
    if (!existsSync(path)) return undefined;
    try {
      return schema.parse(JSON.parse(readSmallText(path)));
    } catch {
      faults.push({ path, message: 'This is not JSON as Claude Code writes it, so no plugin is read. Mend the file.' });
      return undefined;
    }
  };
  const installed = Object.entries(
    read(join(claudeDir, 'plugins/installed_plugins.json'), installedSchema)?.plugins ?? {},
  );
  if (installed.length === 0) return { names: new Map(), faults };

  const switches = [
    ...projectFolders.flatMap((dir) => [join(dir, '.claude/settings.local.json'), join(dir, '.claude/settings.json')]),
    join(claudeDir, 'settings.json'),
  ].map((path) => read(path, settingsSchema)?.enabledPlugins ?? {});
  const [project] = projectFolders;
  const inForce = (faults.length > 0 ? [] : installed)
    .filter(([id]) => switches.find((enabled) => id in enabled)?.[id] !== false)
    .flatMap(([id, installs]) => [installs].flat().map((install) => ({ ...install, name: id.replace(/@[^@]*$/, '') })))
    .filter(({ projectPath }) => !projectPath || (project !== undefined && contains(projectPath, project)));
  return { names: new Map(inForce.map(({ installPath, name }) => [installPath, name])), faults };
}
