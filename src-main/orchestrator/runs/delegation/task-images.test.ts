import { expect, test } from 'vitest';
import { docx, pdf, png, xlsx } from '../../../tools/testing/documents';
import { exportJson } from '../../conversation/export';
import { call, delegates, harness, isMain } from '../../testing/harness';

const [RED, GREEN, BLUE] = [png(255), png(0, 255), png(0, 0, 255)];
const base64 = (bytes: Buffer) => bytes.toString('base64');
const upload = (name: string, bytes: Buffer) => ({ name, data: base64(bytes) });
const seeing = { model: { images: true }, files: { 'red.png': RED, 'green.png': GREEN, 'a.txt': 'a' } };
const idIn = (text: string) => /output:\w+/.exec(text)[0];
const read = (path: string) => call('read_file', { path });

test('an image that a subagent reads reaches it and the export, and never its parent', async () => {
  const h = await harness({ main: [delegates([{ goal: 'look' }]), 'done'], look: [read('red.png'), 'Red.'] }, seeing);
  await h.turn();
  expect(h.requestsOf('look')[1].images).toEqual([base64(RED)]);
  expect(h.requestsOf('main').flatMap(({ images }) => images)).toEqual([]);
  expect(JSON.stringify(h.journal.events)).not.toContain(base64(RED));
  expect(Object.values(JSON.parse(exportJson(h.journal, h.conversation.info())).outputs)).toEqual([base64(RED)]);
});

test('a parent hands on an attached image and a file for each item, and a run can hand on its own', async () => {
  const handOut = ({ first }) =>
    delegates([{ goal: '{item}', forEach: ['red', 'green'], images: [idIn(first), '{item}.png'] }, { goal: 'plain' }]);
  const handOn = ({ first }) => delegates([{ goal: 'below', images: [first.match(/output:\w+/g)[1], 'green.png'] }]);
  const h = await harness(
    { main: [handOut, 'done'], red: [handOn, 'ok'], '*': ['ok'] },
    { ...seeing, settings: { delegation: { maxDepth: 2 } } },
  );
  await h.turn('go', { uploads: [upload('blue.png', BLUE)] });
  const seen = ['red', 'green', 'below', 'plain'].map((goal) => h.requestsOf(goal)[0].images);
  expect(seen).toEqual([[BLUE, RED], [BLUE, GREEN], [RED, GREEN], []].map((images) => images.map(base64)));
});

test.each([
  ['gone.png', 'gone.png does not exist'],
  ['a.txt', 'a.txt is not a PNG'],
  ['../red.png', '../red.png is outside your folder'],
  ['output:nothing', 'output:nothing is not an image that you were shown'],
])('a task with the image %s starts nothing', async (path, message) => {
  const h = await harness({ main: [delegates([{ goal: 'a' }, { goal: 'b', images: [path] }]), 'done'] }, seeing);
  await h.turn();
  expect(h.mainText()).toContain(`Nothing was started. In images, ${message}`);
  expect(h.all()).toEqual([]);
});

test('a run whose model takes no images gets a note, and its report says so', async () => {
  const h = await harness(
    { main: [delegates([{ goal: 'look', images: ['red.png'] }]), 'done'], look: ['ok'] },
    { files: seeing.files },
  );
  await h.turn();
  expect(h.requestsOf('look')[0]).toMatchObject({ images: [], first: expect.stringContaining('which you cannot see') });
  expect(h.mainText()).toContain('It could not see its images');
});

test.each([
  ['@reviewer What is this?', 1],
  ['/collaborate What is this?', 4],
])('"%s" shows each run the image of that message, and names the earlier one', async (text, count) => {
  const h = await harness(() => 'ok', seeing);
  await h.turn('first', { uploads: [upload('red.png', RED)] });
  await h.turn(text, { uploads: [upload('blue.png', BLUE)] });
  const requests = h.server.requests.filter((request) => !isMain(request));
  expect(requests.map(({ images }) => images)).toEqual(Array(count).fill([base64(BLUE)]));
  expect(requests[0].first).toContain('The user attached red.png: read_file "output:');
});

test('an attached image is read by its id, by a sealed run only if it is listed', async () => {
  const id = () => idIn(h.requestsOf('main')[0].first);
  const sealed = (goal: string, file: string) => ({ goal, sealed: true, files: [file], outputSchema: {} });
  const tasks = () => delegates([sealed('listed', id()), sealed('other', 'a.txt')]);
  const h = await harness({ main: [tasks, 'done'], '*': [() => read(id()), '{}'] }, seeing);
  await h.turn('go', { uploads: [upload('blue.png', BLUE)] });
  expect(['listed', 'other'].map((goal) => h.requestsOf(goal)[1].images)).toEqual([[base64(BLUE)], []]);
});

test.each([
  [200_000, 20],
  [16_000, 2],
])('a context of %i tokens is sent the latest %i of many images', async (contextWindow, count) => {
  const pictures = Array.from({ length: 22 }, (_, shade) => png(shade));
  const files = Object.fromEntries(pictures.map((bytes, at) => [`${at}.png`, bytes]));
  const calls = Object.keys(files).map((path) => ({ name: 'read_file', args: { path } }));
  const h = await harness(
    { main: [{ calls }, 'done'] },
    { files, contextWindow, model: { images: true, contextWindow } },
  );
  await h.turn();
  const { images, results } = h.requestsOf('main')[1];
  expect(images.slice(-count)).toEqual(pictures.slice(-count).map(base64));
  expect(images.length).toBeLessThanOrEqual(Math.min(20, contextWindow / 3000));
  expect(results[0]).toContain('Not shown, to make room');
});

test('sealed runs read documents, and an attached one reaches the model as text', async () => {
  const files = { 'a.pdf': pdf(['Total 11']), 'b.docx': docx('Total 22'), 'c.xlsx': xlsx({ A: [['Total 33']] }) };
  const task = {
    goal: '{item}',
    forEach: Object.keys(files),
    sealed: true,
    files: ['{item}'],
    outputSchema: { type: 'number' },
  };
  const h = await harness(
    {
      main: [delegates([task]), 'done'],
      '*': [({ first }) => read(first.split('\n')[0]), ({ results }) => /Total (\d+)/.exec(results[0])[1]],
    },
    { files },
  );
  await h.turn('go', { uploads: [upload('d.docx', docx('Total 44'))] });
  expect(h.all().map(({ summary }) => summary)).toEqual(['11', '22', '33']);
  expect(h.requestsOf('main')[0].first).toContain('Total 44');
  await expect(h.send('x', { uploads: [upload('e.docx', docx('x').subarray(0, 200))] })).rejects.toThrow(
    'e.docx cannot be read: it is damaged',
  );
});
