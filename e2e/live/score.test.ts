import { expect, test } from 'vitest';
import { faultOf } from './score.ts';
import { TASKS } from './tasks.ts';

const named = (name) => TASKS.find((task) => task.name === name);

test.each(TASKS)('$name is not passed by doing nothing, by quoting everything, or with a stray file', (task) => {
  const right = { code: 0, answer: `ANSWER: ${task.answer}`, files: { ...task.files, ...task.changes } };
  const everything = [task.prompt, ...Object.values(task.files)].join(' ').replaceAll('\n', ' ');
  expect(faultOf(task, right)).toBeNull();
  expect(faultOf(task, { code: 0, answer: 'Done.', files: task.files })).not.toBeNull();
  expect(faultOf(task, { code: 0, answer: `ANSWER: ${everything}`, files: task.files })).not.toBeNull();
  expect(faultOf(task, { ...right, files: { ...right.files, 'stray.txt': '' } })).toContain('stray.txt');
  expect(faultOf(task, { ...right, code: 1 })).toContain('exit code 1');
});

test.each([
  ['So:\n\n**ANSWER:** `Ghent`, green,Tuesday, plum.', true],
  ['**ANSWER**: Ghent, green, Tuesday, plum\n', true],
  ['ANSWER: Lyon\nNo, wait.\nANSWER: Ghent, green, Tuesday, plum', true],
  ['Answer: Ghent, green, Tuesday, plum', true],
  ['ANSWER: green, Ghent, Tuesday, plum', false],
  ['ANSWER: Ghent, green, Tuesday', false],
])('the reply %j counts as right: %s', (answer, isRight) => {
  const task = named('research');
  expect(faultOf(task, { code: 0, answer, files: task.files }) === null).toBe(isRight);
});

test('JSON counts by its value, and text but for its line ends', () => {
  const fault = (name, files) => faultOf(named(name), { code: 0, answer: '', files });
  expect(fault('one-setting', { 'config.json': '{\n  "timeout": 30,\n  "retries": 5\n}' })).toBeNull();
  expect(fault('one-setting', { 'config.json': '{ "retries": 5 }' })).toContain('config.json');
  expect(fault('typo', { 'README.md': '# Shed\r\n\r\nYou will receive a key on your first day.' })).toBeNull();
});
