import { hash } from 'node:crypto';
import { relative, resolve } from 'node:path';
import { z } from 'zod';
import { type McpProposal, serverName } from '../../../../src-shared/settings/mcp';
import { projectSettings, type Settings } from '../../../../src-shared/settings/settings';
import { type Entry, readEntries, type Reading, writeEntry, writtenValues } from './entries';
import { needsOfEntry } from './launch';
import type { ProjectFile } from './project-files';
import { vaultNames } from './secrets';

/** The user's choices for a project's server are kept with their approval, because the project's file is not theirs. */
const choicesSchema = z.object({
  allowSubagentWrites: z.boolean().catch(false),
  tools: z.array(z.string()).nullish().catch(undefined),
});

/** A server that the settings or a project's file name, whether it runs or not. */
export type Declared = Reading & {
  vault: ReturnType<typeof vaultNames>;
  valueNames: string[];
  /** The folder whose file names the server, or null for one of the user's own servers. */
  folder: string | null;
  proposal: McpProposal | null;
  /** Says why the server may not start. */
  held: 'disabled' | 'needs-approval' | 'declined' | 'hidden' | null;
};

export function ownServers({ mcpServers }: Settings): Declared[] {
  return readEntries(mcpServers).map((reading) => ({
    ...reading,
    vault: vaultNames(reading.key, null),
    valueNames: Object.keys(reading.entry?.values ?? writtenValues(mcpServers[reading.key])),
    folder: null,
    proposal: null,
    held: reading.entry?.disabled ? 'disabled' : null,
  }));
}

/** Projects name the same server for several editors, so the first file that names a server wins. */
export function projectServers(
  settings: Settings,
  project: string,
  files: readonly ProjectFile[],
  own: readonly Declared[],
): Declared[] {
  const approvals = new Map(Object.entries(projectSettings(settings, project).mcpApprovals));
  const seen = new Set<string>();
  return files.flatMap((file) => {
    const readings: Reading[] =
      'fault' in file
        ? [{ key: relative(project, file.path), name: '', entry: null, fault: file.fault }]
        : readEntries(file.entries)
            .filter(({ name }) => !seen.has(name))
            .map((each) => (each.entry ? each : { ...each, fault: `${each.fault} It is in ${file.path}.` }));
    for (const { name } of readings) if (name) seen.add(name);

    return readings.map((reading): Declared => {
      const { key, entry } = reading;
      const approval = approvals.get(key);
      const facts = entry ? factsOf(entry, file) : { digest: '', folder: null, values: [], variables: [], files: [] };
      const isAnswered = approval?.digest === facts.digest;
      const proposal = { ...facts, file: file.path, changed: approval !== undefined && !isAnswered };
      const common = { vault: vaultNames(key, project), valueNames: [], folder: file.folder, proposal };
      if (own.some(({ name, held }) => !held && name === serverName(key)))
        return { ...reading, ...common, held: 'hidden' };
      if (!entry) return { ...reading, ...common, held: null };
      const { allowSubagentWrites, tools } = choicesSchema.parse(isAnswered ? approval : {});
      const chosen = { ...entry, allowSubagentWrites, ...(tools !== undefined && { tools, excludeTools: [] }) };
      const answer = isAnswered ? (approval.approved ? null : 'declined') : 'needs-approval';
      return { key, name: reading.name, entry: chosen, ...common, held: entry.disabled ? 'disabled' : answer };
    });
  });
}

function factsOf(entry: Entry, { folder }: ProjectFile): Omit<McpProposal, 'file' | 'changed'> {
  const { variables, files } = needsOfEntry(entry, {});
  const values = Object.entries(entry.values).toSorted(([a], [b]) => (a < b ? -1 : 1));
  // Another layout or order of the same entry is no change.
  const written = writeEntry({ ...entry, values: Object.fromEntries(values), allowSubagentWrites: false });
  const signIn = Object.entries(entry.oauth || {}).flatMap(([name, value]): [string, string][] =>
    value === undefined ? [] : [[`oauth.${name}`, String(value)]],
  );
  return {
    digest: hash('sha256', JSON.stringify([folder, written])),
    folder:
      'url' in entry.target
        ? null
        : /^[~$%{]/.test(entry.cwd ?? '')
          ? (entry.cwd ?? '')
          : resolve(folder, entry.cwd ?? '.'),
    values: [...values, ...signIn],
    variables,
    files,
  };
}
