import pLimit, { type LimitFunction } from 'p-limit';
import type { Change } from '../../../../src-shared/log/changes';
import { ProblemError } from '../../../../src-shared/problem';
import { abortable, runQueued } from '../../../common/abortable';
import { EMPTY_TREE, type Shipping } from '../../../worktrees/shipping';
import type { Tree } from '../../../worktrees/worktrees';
import type { Machine } from '../../machine';
import { type Code, word } from '../session/words';
import type { Site } from '../site';
import { sendPatch } from './patches';

/** Another process of Muster's may remove the tree that a patch was made for. */
const MOST_TRIES = 3;

const byMachine = new WeakMap<Machine, Checkouts>();

/** Gives a site the files of a tree. */
export function checkOut(machine: Machine, site: Site, shipping: Shipping, tree: Tree): Promise<void> {
  if (site.facts.cache === null) return sendWhole(site, shipping, tree);
  const checkouts = byMachine.get(machine) ?? new Checkouts();
  byMachine.set(machine, checkouts);
  return checkouts.checkOut(site, shipping, tree);
}

/** Has a machine that lasts copy a tree in the background, for the next run. A failure only makes that run slower. */
export function prepareSpare(site: Site, tree: Tree): void {
  if (site.facts.isPod || site.options.isTemporary) return;
  run(site, tree, 'make_spare').catch(() => {});
}

/** Sees to it that one machine is sent each tree only once. */
class Checkouts {
  /** The first checkout of each tree that is under way. The others wait for it, and then find the tree there. */
  readonly #first = new Map<string, Promise<unknown>>();
  /** A project's trees are sent one at a time, so that each is only the difference from the one before. */
  readonly #sending = new Map<string, LimitFunction>();

  async checkOut(site: Site, shipping: Shipping, tree: Tree): Promise<void> {
    const key = `${site.project} ${tree}`;
    const first = this.#first.get(key);
    if (first) await Promise.allSettled([abortable(first, site.options.signal)]);
    const work = this.#fromCache(site, shipping, tree);
    if (first) return work;
    this.#first.set(key, work);
    await work.finally(() => this.#first.delete(key));
  }

  async #fromCache(site: Site, shipping: Shipping, tree: Tree): Promise<void> {
    const checkOut = `check_out ${word(site.run)} ${await shipping.countFiles(tree)}`;
    const queue = this.#sending.get(site.project) ?? pLimit(1);
    this.#sending.set(site.project, queue);
    let answer = await run(site, tree, checkOut);
    if (answer === 'ready') return;
    const hasWaited = queue.activeCount > 0;
    const send = async (): Promise<void> => {
      if (hasWaited) answer = await run(site, tree, checkOut);
      for (let tries = 0; answer !== 'ready'; tries++) {
        if (tries === MOST_TRIES)
          throw new ProblemError(`${site.machine} does not keep the files that it is sent.`, 'machines');
        const [base] = await shipping.known(answer.match(/^[0-9a-f]{40}$/gm) ?? []);
        const stem = `${site.control}/patch-${tries}`;
        await sendTree(site, shipping, { base: base ?? EMPTY_TREE, result: tree }, stem);
        const patch = word(stem);
        answer = await run(site, tree, `store ${patch} ${base ?? ''} && rm -f ${patch}.* && ${checkOut}`);
      }
    };
    await runQueued(queue, send, site.options.signal);
  }
}

async function sendWhole(site: Site, shipping: Shipping, tree: Tree): Promise<void> {
  const stem = `${site.facts.root}/patch`;
  await sendTree(site, shipping, { base: EMPTY_TREE, result: tree }, stem);
  const [folder, patch] = [word(site.run), word(stem)];
  await run(site, tree, `make_folders ${folder} && fill ${folder}/files ${patch} && rm -f ${patch}.*`);
}

/** A large project takes long to send, and a Stop does not wait for that. */
function sendTree({ session, lost, options }: Site, shipping: Shipping, change: Change, stem: string): Promise<void> {
  return sendPatch(session, shipping, change, stem, AbortSignal.any([lost, options.signal]));
}

async function run(site: Site, tree: Tree, code: Code): Promise<string> {
  const script = `project=${word(site.project)} tree=${tree}\n. "$session/trees.sh"\n${code}`;
  return (await site.wait(site.session.run("take the project's files", script, site.options.signal))).trim();
}
