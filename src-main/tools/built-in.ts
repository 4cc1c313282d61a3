import { editFileTool } from './files/edit-file';
import { gitReadTool } from './files/git-read';
import { globTool } from './files/glob';
import { grepTool } from './files/grep';
import { readFileTool } from './files/read-file';
import { writeFileTool } from './files/write-file';
import { createTerminalTool } from './terminal';
import type { Tool } from './tool';

/** Returns the tools of the `read`, `write` and `terminal` toolsets. */
export function builtInTools(options: { mayLeaveSandbox: boolean }): Tool[] {
  return [readFileTool, globTool, grepTool, gitReadTool, writeFileTool, editFileTool, createTerminalTool(options)];
}
