import { expect, test } from 'vitest';
import { harness } from '../orchestrator/testing/harness';
import { openDoor } from './door';

async function opened() {
  const h = await harness(() => 'Hello.');
  const door = openDoor(h.engine);
  const { id } = await door.call('conversation.create', { project: h.dir, fresh: true });
  return { dir: h.dir, door, conversationId: id };
}

test('an unknown command or a bad request is refused, with its cause', async () => {
  const { door, conversationId } = await opened();
  await expect(door.call('toString', {})).rejects.toThrow('There is no command "toString".');
  await expect(door.call('conversation.update', { conversationId, mode: 'any' })).rejects.toThrow(
    'That cannot be done: mode:',
  );
});

test('with no window, a command that needs one is refused', async () => {
  const { door } = await opened();
  await expect(door.call('app.chooseFolder', {})).rejects.toThrow("only in Muster's window");
});

test('a blank conversation is used again, unless a fresh one is asked for', async () => {
  const { dir, door } = await opened();
  const blank = (await door.call('app.state', {})).conversations.map(({ id }) => id);
  expect(blank).toContain((await door.call('conversation.create', { project: dir })).id);
  expect(blank).not.toContain((await door.call('conversation.create', { project: dir, fresh: true })).id);
});

test('a client that follows a conversation has every event by the time that it is idle', async () => {
  const { door, conversationId } = await opened();
  const events = [];
  using _listening = door.subscribe((push) => events.push(...push.events));
  await door.call('conversation.follow', { conversationId });
  await door.call('conversation.send', { conversationId, text: '  indented', strategy: 'chat' });
  const last = await door.call('conversation.idle', { conversationId });
  expect(events.slice(0, 2)).toMatchObject([{ type: 'turn_started' }, { type: 'message', text: '  indented' }]);
  expect(events.at(-1)).toMatchObject({ type: 'main_ended', seq: last });
});
