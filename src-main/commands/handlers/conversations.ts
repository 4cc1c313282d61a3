import { existsSync } from 'node:fs';
import type { ProjectStatus } from '../../../src-shared/conversations';
import { publicEvent } from '../../../src-shared/log/events';
import { isActive } from '../../../src-shared/log/runs';
import { messageOf, ProblemError, problemOf } from '../../../src-shared/problem';
import { logFault } from '../../common/diagnostics';
import { Ending } from '../../loop/run';
import { include } from '../../orchestrator/branches/worktree';
import { stopEverywhere } from '../../orchestrator/callers/across-processes';
import type { Conversation } from '../../orchestrator/conversation/conversation';
import type { Engine } from '../../orchestrator/engine';
import { diffOfRun } from '../../orchestrator/landings/run-diff';
import { checkProject } from '../../orchestrator/landings/verify/project-check';
import type { OpenProject } from '../../orchestrator/projects/open-project';
import { proposeFor } from '../../orchestrator/projects/proposals/propose';
import { requireFolder } from '../../orchestrator/projects/require-folder';
import { describeLanding } from '../../orchestrator/runs/reports';
import { STOPPED_BY_USER } from '../../orchestrator/runs/scheduler';
import { preloadLibrary } from '../../skills/library';
import { addPoint, resumeDeliberation, retryRole } from '../../strategies/deliberate';
import { startTurn } from '../../strategies/turn';
import type { Worktrees } from '../../worktrees/worktrees';
import { Feed } from '../feed';
import { type HandlersFor, holding, type Send, startingWork } from '../handler';
import { Stoppable } from '../stoppable';

type Prefix = 'conversation' | 'project' | 'run' | 'deliberation';

export function conversationHandlers(engine: Engine, send: Send): HandlersFor<Prefix> {
  let feed: Feed | undefined;
  let following: Disposable | undefined;
  let agentWatch: Disposable | undefined;
  const checks = new Stoppable();
  const of = ({ conversationId }: { conversationId: string }): Conversation => engine.conversation(conversationId);
  const command = holding(engine);
  const work = startingWork(engine);
  const opened = (conversation: Conversation): void => {
    const { project } = conversation.info();
    agentWatch?.[Symbol.dispose]();
    agentWatch = engine.services.agents.watch(project, () => send({ type: 'agents' }));
    // The first message reads every skill. The composer's `agents.list` has the agents parsed by then.
    preloadLibrary(engine.services.homes(), project).catch(logFault);
    warm(conversation, 'opened');
  };

  return {
    'conversation.create': ({ project, fresh }) => (fresh ? engine.create(project) : engine.blank(project)).info(),
    async 'conversation.update'({ conversationId, project, ...changes }) {
      const conversation = engine.conversation(conversationId);
      if (project !== undefined) await engine.relocate(conversation, project);
      conversation.update(changes);
      if (feed?.conversation === conversation && (project ?? changes.mode)) opened(conversation);
    },
    'conversation.open'(request) {
      const conversation = of(request);
      conversation.refresh();
      feed?.[Symbol.dispose]();
      feed = new Feed(conversation, send);
      opened(conversation);
      return JSON.stringify(feed.past());
    },
    'conversation.watch'(request) {
      if (feed?.conversation === of(request)) feed.watch(request.runIds);
    },
    'conversation.follow'({ conversationId }) {
      following?.[Symbol.dispose]();
      following = engine
        .conversation(conversationId)
        .journal.listen((event) => send({ type: 'frame', conversationId, events: [publicEvent(event)], deltas: [] }));
    },
    async 'conversation.idle'(request) {
      await of(request).idle();
      return of(request).journal.events.at(-1)?.seq ?? 0;
    },
    'conversation.summary'(request) {
      const { runs, fault } = of(request).journal;
      return { runs: [...runs.values()], fault: fault && problemOf(fault) };
    },
    'conversation.send': (request) => startTurn(of(request), request),
    'conversation.retry': work(({ main }) => main.wake()),
    'conversation.stop': (request) => stopEverywhere(of(request)),
    'conversation.answer': (request) => of(request).approvals.answer(request.approvalId, request.answer),
    'conversation.clearFinished': command(({ journal }) => {
      const runIds = journal.runsWhere((run) => !isActive(run) && !run.cleared).map(({ id }) => id);
      if (runIds.length) journal.append({ type: 'runs_cleared', runIds });
    }),
    'conversation.output'({ conversationId, outputId }) {
      const output = engine.services.log.output(conversationId, outputId);
      if (!output) throw new ProblemError('That output is not in the log.');
      return output.text;
    },
    'project.resolve': ({ path }) => requireFolder(path),
    'project.status': (request) => projectStatus(of(request).project, engine.services.worktrees),
    'project.warm': (request) => warm(of(request), 'typing'),
    'project.proposal': (request) => proposeFor(of(request).project),
    'project.check': (request) =>
      checks
        .run(of(request), (signal) => checkProject(of(request), signal))
        .catch((error: unknown) => {
          if (error instanceof Ending) return null;
          throw error;
        }),
    'project.stopCheck': ({ conversationId }) => checks.stop(conversationId),
    'project.include': (request) => include(engine.services, of(request), request.paths),

    'deliberation.addPoint': command(({ journal }, { deliberationId, text }) =>
      addPoint(journal, deliberationId, text),
    ),
    'deliberation.retry': work((conversation, { runId }) => retryRole(conversation, runId)),
    'deliberation.resume': work((conversation, { deliberationId }) => resumeDeliberation(conversation, deliberationId)),
    'run.conversation'({ runId }) {
      const id = engine.services.log.conversationOfRun(runId);
      return id ? engine.conversation(id).info() : null;
    },
    'run.read'(request) {
      const run = of(request).journal.run(request.runId);
      return { run, landingInWords: describeLanding(run.landing) };
    },
    'run.stop': command(({ scheduler }, { runId }) => scheduler.stop(runId, STOPPED_BY_USER)),
    'run.message': work(({ steering }, { runId, text }) => steering.send(runId, 'user', text)),
    'run.resume': work(({ steering }, { runIds }) => steering.resumeBatch(runIds)),
    'run.diff': (request) => diffOfRun(of(request).project.folder(), of(request).journal.run(request.runId), request),
  };
}

/** Warms the project up in the background. A failure is only logged, since the conversation must still open. */
function warm(conversation: Conversation, moment: 'opened' | 'typing'): void {
  Promise.try(() => conversation.factory.warmUp(moment)).catch(logFault);
}

async function projectStatus(project: OpenProject, worktrees: Worktrees): Promise<ProjectStatus> {
  const none = { branch: null, problem: null, includeOffers: [] };
  if (!existsSync(project.path)) return { ...none, exists: false };
  // `branch.fault` says what has become of a branch's worktree.
  if (!existsSync(project.dir)) return { ...none, exists: true };
  const folder = project.folder();
  const [branch, problem, includeOffers] = await Promise.all([
    folder.branch().catch(() => null),
    folder.requireFits().then(() => null, messageOf),
    worktrees
      .project(project.path)
      .includeOffers()
      .catch(() => []),
  ]);
  return { exists: true, branch, problem, includeOffers };
}
