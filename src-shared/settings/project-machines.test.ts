import { expect, test } from 'vitest';
import { describePlaces, placesOf, projectsUsing } from './project-machines';
import { settingsSchema } from './settings';

const machines = { box: { kind: 'ssh', host: 'box' }, cluster: { kind: 'kubernetes', image: 'node:22' } };

test.each([
  [['local'], 'at most 5 subagents work at once'],
  [['local', 'gone', 'constructor'], 'at most 5 subagents work at once'],
  [['box', 'local', 'cluster'], 'at most 8 subagents work at once on box, 5 on this computer, and 100 on cluster'],
  [['box', 'box'], 'at most 8 subagents work at once on box, and 5 on this computer for tasks that only read'],
])('the cap of a project that lists %j counts the places that it has', (listed, words) => {
  const settings = settingsSchema.parse({ machines, projects: { '/shop': { machines: listed } } });
  expect(describePlaces(placesOf(settings, '/shop'))).toBe(words);
});

test('a project uses a machine that it lists, or that it verifies on', () => {
  const projects = { '/a': { machines: ['box'] }, '/b': { landing: { verifyOn: 'box' } }, '/c': {} };
  expect(projectsUsing(settingsSchema.parse({ machines, projects }), 'box')).toEqual(['/a', '/b']);
});
