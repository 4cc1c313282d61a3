import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createAgentLibrary } from '../../../agents/library';
import { httpFetch } from '../../../common/http/fetch';
import { SettingsFile } from '../../../storage/settings-file';
import { workbench } from '../../testing/workbench';
import { ServerChoices } from '../config/choices';
import { Dependents } from '../config/dependents';
import { ServerEditor } from '../config/editor';
import { memoryVault, type ServerVault } from '../server-vault';
import { McpServers } from '../servers';

/** Real servers over a real settings file. Unless it is given another, the keychain is a map. */
export function bench(mcpServers: object = {}, rest = {}, given?: ServerVault) {
  const { root, context, approvals, stop } = workbench();
  const path = join(root, 'settings.json');
  writeFileSync(path, JSON.stringify({ mcpServers, ...rest }));
  const project = join(root, 'my project');
  mkdirSync(join(project, '.git'), { recursive: true });
  const settings = new SettingsFile(root);
  const keys = new Map<string, string>();
  const vault = given ?? { ...memoryVault(keys), canProtect: () => true };
  const mcp = new McpServers({
    settings: () => settings.current(),
    vault,
    secretVariables: () => ['HOUSE_MODEL'],
    fetch: httpFetch,
  });
  settings.onChange(() => mcp.refresh());
  onTestFinished(() => mcp[Symbol.asyncDispose]());
  const agents = createAgentLibrary({ home: root, builtInDir: join(import.meta.dirname, '../../../../agents') });
  const dependents = new Dependents({ settings, agents, projects: () => [project] });
  const editor = new ServerEditor(settings, vault, dependents);
  const call = (name: string, args = {}) =>
    mcp
      .tools('main', project)
      .find((tool) => tool.name === `mcp__${name}`)
      .call(args, context);
  return {
    mcp,
    settings,
    root,
    project,
    editor,
    dependents,
    choices: new ServerChoices(settings, mcp, dependents),
    keys,
    approvals,
    stop,
    call,
    text: async (name: string, args = {}) => (await call(name, args)).text,
    ready: () => mcp.ready(context.signal, project),
    info: (key: string) => mcp.list(project).find((server) => server.key === key),
    toolNames: (caller = 'main', folder = project) => mcp.tools(caller, folder).map(({ name }) => name),
    /** Writes a file, by its path from the project. */
    put(name: string, content: string | Buffer | object) {
      mkdirSync(dirname(join(project, name)), { recursive: true });
      const isText = typeof content === 'string' || Buffer.isBuffer(content);
      writeFileSync(join(project, name), isText ? content : JSON.stringify(content));
    },
    file: () => readFileSync(path, 'utf8'),
  };
}
