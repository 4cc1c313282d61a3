import { existsSync } from 'node:fs';
import { ProblemError } from '../../src-shared/problem';
import { faultOf } from '../orchestrator/branches/fault';
import type { Engine } from '../orchestrator/engine';

/**
 * Any command can find its folder gone, and would then ask the user to locate it. If that folder is a branch's worktree,
 * this returns the error that names the real cause and its cure.
 */
export async function withBranchFault(engine: Engine, request: object, error: unknown): Promise<unknown> {
  if (!(error instanceof ProblemError) || error.fix !== 'folder' || !('conversationId' in request)) return error;
  const entry = engine.services.log.conversation(String(request.conversationId));
  const fault = entry?.branch && existsSync(entry.project) && (await faultOf(engine.conversation(entry.id)));
  return fault ? new ProblemError(fault.message) : error;
}
