import { expect, test } from 'vitest';
import { put } from '../tools/testing/workbench';
import { readMention } from './mention';
import { definition, newHome } from './testing/home';

function read(text: string) {
  const { library, project } = newHome();
  const named = (name: string) => definition(`name: ${JSON.stringify(name)}`);
  put(project, {
    '.github/agents/ci.agent.md': named('SE: DevOps/CI'),
    '.github/agents/CSharpExpert.agent.md': named('C# Expert'),
    '.github/agents/net.agent.md': named('.NET Upgrade (fast, safe)'),
    '.github/agents/plan.agent.md': named('plan'),
    '.github/agents/mode.agent.md': named('Plan Mode'),
    '.github/agents/bad.agent.md': definition('name: Old Hand\ntools: [x'),
    Makefile: '',
    'se/a.md': '',
    'ci/a.md': '',
    'my notes': '',
    'docs/a.md': '',
  });
  const mention = readMention(text, project, () => library.list(project));
  return mention && [mention.agent.name, mention.goal];
}

test.each([
  ['@SE:-DevOps/CI go', 'SE:-DevOps/CI', 'go'],
  ['@se: devops/ci: go', 'SE:-DevOps/CI', 'go'],
  ['@C# Expert, go\non', 'C#-Expert', 'go\non'],
  ['@"c# expert" go', 'C#-Expert', 'go'],
  ['@csharpexpert go', 'C#-Expert', 'go'],
  ['@.NET-Upgrade-(fast,-safe) go', '.NET-Upgrade-(fast,-safe)', 'go'],
  ['@Plan Mode go', 'Plan-Mode', 'go'],
  ['@plan mode of payment', 'plan', 'mode of payment'],
  ['@PLAN! Go', 'plan', 'Go'],
  ['@plan .env files', 'plan', '.env files'],
  ['@plan\ngo', 'plan', 'go'],
  ['@agent-plan go', 'plan', 'go'],
  ['@kit:plan go', 'plan', 'go'],
  ['@plan', 'plan', ''],
])('%j reaches %s', (text, name, goal) => {
  expect(read(text)).toEqual([name, goal]);
});

test.each([
  '@Makefile explain',
  '@Makefile:12, why?',
  '@docs/ list',
  '@ci list',
  '@docs. What is there?',
  '@"my notes" sum up',
  '@plan.md write it',
  '@src/new.ts make it',
  '@types/node is missing',
  '@C:\\work\\a go',
  '@ what',
  'ask @nobody',
])('%j is for the main agent', (text) => {
  expect(read(text)).toBeNull();
});

test.each([
  ['@nobody go', 'There is no agent or file named nobody'],
  ['@plna go', 'Did you mean @plan?'],
  ['@bad go', /did not load.*bad\.agent\.md: Line 4/],
  ['@Old Hand go', /Old Hand did not load/],
])('%j is refused', (text, reason) => {
  expect(() => read(text)).toThrow(reason);
});
