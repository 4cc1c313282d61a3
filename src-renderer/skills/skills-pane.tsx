import { BookOpen, SquareSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import { AgentList } from '../agents/agent-list';
import { useAgents } from '../agents/agents-store';
import { ProblemNotice } from '../app/problem-notice';
import { useRequest } from '../app/use-request';
import { EmptyState } from '../ui/empty-state';
import { useNow } from '../ui/use-now';
import { SkillDetails } from './skill-details';
import { groupSkills } from './skill-rows';

const LOOK_AGAIN_MS = 2000;

export function SkillsPane({ project, kind }: { project: string | null; kind: 'skill' | 'command' }): ReactNode {
  const selected = useAgents((state) => state.selected[kind]);
  // These files are edited in other programs, so they are read again at intervals while they are on screen.
  const changes = useNow(true, LOOK_AGAIN_MS);
  const { value: listing, problem, reload } = useRequest('skills.list', { project }, changes);
  const file = listing && [...listing.entries, ...listing.errors].find(({ path }) => path === selected);

  return (
    <>
      {problem && <ProblemNotice problem={problem} onRetry={reload} />}
      <div className="flex min-h-0 flex-1">
        <AgentList kind={kind} groups={listing ? groupSkills(listing, kind) : []} drafted={[]} loading={!listing} />
        {file ? (
          <SkillDetails key={file.path} project={project} file={file} changes={changes} />
        ) : kind === 'skill' ? (
          <EmptyState icon={BookOpen} title="Choose a skill">
            A skill is a folder with a SKILL.md, in .agents/skills or .claude/skills of the project or your home. Agents
            read it when it fits the task, and /name runs it.
          </EmptyState>
        ) : (
          <EmptyState icon={SquareSlash} title="Choose a command">
            A command is a Markdown prompt in .app/agent/commands or .claude/commands of the project or your home. /name
            in a message runs it.
          </EmptyState>
        )}
      </div>
    </>
  );
}
