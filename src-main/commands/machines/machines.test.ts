import { expect, test } from 'vitest';
import { BLANK_MACHINE_FORM, type MachineForm } from '../../../src-shared/commands/machines';
import { harness } from '../../orchestrator/testing/harness';
import { openDoor } from '../door';

const BOX = { kind: 'ssh', host: 'box.invalid' };

async function opened(settings = {}) {
  const { engine } = await harness({}, { settings });
  const door = openDoor(engine);
  return {
    door,
    current: () => engine.services.settings.current(),
    save: (form: Partial<MachineForm>) => door.call('machines.save', { ...BLANK_MACHINE_FORM, ...form }),
  };
}

test('options for ssh are split from their values, and come back as they were typed', async () => {
  const { door, save, current } = await opened();
  const args = '-p 2222\n-4\n-o ProxyCommand=nc gate 22';
  await save({ name: 'box', host: ' me@box.invalid ', args: `${args}\n\n`, image: 'of the other kind' });
  expect(current().machines.box).toEqual({
    kind: 'ssh',
    host: 'me@box.invalid',
    args: ['-p', '2222', '-4', '-o', 'ProxyCommand=nc gate 22'],
    maxConcurrent: 8,
  });
  expect(await door.call('machines.form', { name: 'box' })).toMatchObject({ id: 'box', args });
});

test.each(['nodeSelector:\n  pool: builds', '{\n\t"nodeSelector": { "pool": "builds" }\n}'])(
  'a pod template is read as YAML or as JSON: %j',
  async (pod) => {
    const { save, current } = await opened();
    await save({ name: 'cluster', kind: 'kubernetes', image: 'node:22', pod });
    expect(current().machines.cluster).toMatchObject({ context: null, pod: { nodeSelector: { pool: 'builds' } } });
  },
);

test('a form that is wrong says what to enter, and saves nothing', async () => {
  const { save, current } = await opened({ machines: { box: BOX } });
  const before = current().machines;
  const cluster = { kind: 'kubernetes', image: 'node:22' } as const;
  const faults: [Partial<MachineForm>, string][] = [
    [{ name: 'my box' }, 'Enter a name'],
    [{ name: 'local' }, 'stands for this computer'],
    [{ name: 'box' }, 'already a machine called box'],
    [{ host: '-p 22 box' }, 'Enter the host'],
    [{ maxConcurrent: '0' }, 'whole number'],
    [{ maxConcurrent: 'many' }, 'whole number'],
    [{ ...cluster, image: '' }, 'Enter an image'],
    [{ ...cluster, pod: 'a: 1\na: 2' }, 'line 2, column 1'],
    [{ ...cluster, pod: '- a' }, 'keys and values'],
    [{ ...cluster, pod: 'a: *b' }, 'cannot be read'],
  ];
  for (const [form, words] of faults)
    await expect(save({ name: 'new', host: 'new.invalid', ...form })).rejects.toThrow(words);
  expect(current().machines).toEqual(before);
});

const IN_USE = {
  machines: { box: BOX, other: BOX },
  projects: {
    '/only': { machines: ['box'], landing: { verifyOn: 'box' } },
    '/both': { machines: ['other', 'box', 'big'], landing: { verifyOn: 'other' } },
  },
};

test('projects follow a machine to its new name, and list it once', async () => {
  const { save, current } = await opened(IN_USE);
  await save({ id: 'box', name: 'big', host: BOX.host });
  expect(Object.keys(current().machines)).toEqual(['other', 'big']);
  expect(current().projects).toMatchObject({
    '/only': { machines: ['big'], landing: { verifyOn: 'big' } },
    '/both': { machines: ['other', 'big'], landing: { verifyOn: 'other' } },
  });
});

test('a project whose only machine is removed goes back to this computer', async () => {
  const { door, current } = await opened(IN_USE);
  await door.call('machines.remove', { name: 'box' });
  const { machines, projects } = current();
  expect(Object.keys(machines)).toEqual(['other']);
  expect([projects['/only']?.machines, projects['/only']?.landing]).toEqual([['local'], {}]);
  expect(projects['/both']).toMatchObject({ machines: ['other', 'big'], landing: { verifyOn: 'other' } });
});
