import type { ServerRef } from '../../../../src-shared/commands/integrations';
import { ProblemError } from '../../../../src-shared/problem';
import { projectSettings } from '../../../../src-shared/settings/settings';
import type { SettingsFile } from '../../../storage/settings-file';
import type { McpServers } from '../servers';
import type { Dependents } from './dependents';
import { readSecrets } from './secrets';

const OTHER_TOOL_LISTS = ['includeTools', 'enabled_tools', 'excludeTools', 'disabledTools', 'disabled_tools'];

/** Saves the user's choices for a server. For a project's server they go with the approval, not into its file. */
export class ServerChoices {
  constructor(
    private readonly settings: SettingsFile,
    private readonly servers: McpServers,
    private readonly dependents: Dependents,
  ) {}

  switch(ref: ServerRef, option: 'disabled' | 'allowSubagentWrites', on: boolean): void {
    const path = this.#pathOf(ref);
    if (option === 'disabled' && ref.ofProject) throw new ProblemError("Decline a project's server to turn it off.");
    if (option === 'disabled' && !on) this.settings.set([...path, 'enabled'], undefined);
    this.settings.set([...path, option], on || undefined);
  }

  chooseTools(ref: ServerRef, tools: string[] | null): void {
    const path = this.#pathOf(ref);
    // In an approval, null overrules the list in the project's file.
    if (ref.ofProject) return this.settings.set([...path, 'tools'], tools);
    const written = Object.entries(this.settings.require().mcpServers[ref.key] ?? {});
    const others = written.filter(([name]) => !OTHER_TOOL_LISTS.includes(name));
    this.settings.set(path, { ...Object.fromEntries(others), tools: tools ?? undefined });
  }

  async enterInputs(ref: ServerRef, inputs: Record<string, string>, unprotected: boolean): Promise<void> {
    const { vault } = this.servers;
    const name = this.servers.find(ref).declared.vault.inputs;
    const saved = readSecrets(vault.get(name)?.key);
    const entered = Object.entries(inputs).filter(([each, value]) => value !== '' || !Object.hasOwn(saved, each));
    const staysUnprotected = vault.get(name)?.source === 'unprotected' && !vault.canProtect();
    await vault.save(
      name,
      JSON.stringify({ ...saved, ...Object.fromEntries(entered) }),
      unprotected || staysUnprotected,
    );
    this.servers.refresh();
  }

  async approve(project: string, key: string, digest: string, approved: boolean): Promise<void> {
    this.servers.open(project);
    const { proposal, held, vault, name } = this.servers.find({ key, project, ofProject: true }).declared;
    if (proposal?.digest !== digest || held === 'hidden')
      throw new ProblemError('That entry has changed since it was shown. Read it again.');
    const earlier = projectSettings(this.settings.require(), project).mcpApprovals[key];
    const kept = earlier?.digest === digest && earlier;
    if (!kept) {
      // What was entered or allowed for one program must not pass to another program of the same name.
      await this.servers.vault.remove(vault.inputs);
      this.dependents.forgetAllowed(name, project);
    }
    this.settings.set(['projects', project, 'mcpApprovals', key], { ...kept, digest, approved });
  }

  #pathOf(ref: ServerRef): string[] {
    const { key, project, ofProject } = ref;
    const { held } = this.servers.find(ref).declared;
    if (!ofProject || !project) return ['mcpServers', key];
    if (held) throw new ProblemError('That server is not approved as it is now. Read it, and approve it first.');
    return ['projects', project, 'mcpApprovals', key];
  }
}
