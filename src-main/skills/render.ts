import { type Dirent, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { listSome } from '../../src-shared/text';
import { logSwallowed } from '../common/diagnostics';
import type { Skill } from './library';
import { SHELL_LINE } from './parse';

const MOST_FILES = 30;
const MOST_FOLDERS = 30;

/** What the variables in a prompt stand for. */
export interface Variables {
  project: string;
  conversationId: string;
}

/** Returns a skill or a command as the model reads it. `fill` puts the user's arguments in its text. */
export function render(skill: Skill, variables: Variables, fill = (body: string): string => body): string {
  const values: Record<string, string | undefined> = {
    PLUGIN_ROOT: skill.pluginDir,
    SKILL_DIR: skill.dir,
    PROJECT_DIR: variables.project,
    SESSION_ID: variables.conversationId,
  };
  const body = skill.body.replaceAll(/\$\{CLAUDE_(\w+)\}/g, (written, name: string) => values[name] ?? written);
  const files = skill.kind === 'skill' ? filesBeside(skill.dir) : [];
  const notes = [
    files.length > 0 &&
      `The skill's folder is ${skill.dir}, and its relative paths start there. Give your tools the full path. It holds: ${listSome(files, MOST_FILES)}.`,
    SHELL_LINE.test(body) &&
      'The commands marked with ! below have not been run. Run those that you need in your terminal, if you have one.',
  ].filter(Boolean);
  const text = [...notes, fill(body)].join('\n\n');
  return skill.kind === 'skill' ? `<skill name=${JSON.stringify(skill.name)}>\n${text}\n</skill>` : text;
}

/** Lists the files in a skill's folder, the shallowest first. Links are listed and never followed. */
function filesBeside(dir: string): string[] {
  const files: string[] = [];
  const queue = [''];
  for (const folder of queue) {
    for (const entry of entriesIn(join(dir, folder))) {
      if (/^(\.|node_modules$|__pycache__$)/.test(entry.name) || (!folder && /^skill\.md/i.test(entry.name))) continue;
      if (entry.isDirectory() && queue.length < MOST_FOLDERS) queue.push(`${folder}${entry.name}/`);
      else files.push(folder + entry.name);
    }
  }
  return files;
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    logSwallowed("listing a skill's files", error);
    // The skill's text is of use without the list, and a file tool names the cause when it is asked.
    return [];
  }
}
