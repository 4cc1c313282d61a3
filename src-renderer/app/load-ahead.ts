/** What the first message will need, in the order in which it will. */
const PARTS = [
  () => import('../chat/chat'),
  () => import('../markdown/rendered-markdown'),
  () => import('../panel/side-panel'),
];

/** Loads them one by one while the page has nothing else to do. A part that fails is reported where it is shown. */
export async function loadAhead(): Promise<void> {
  for (const load of PARTS) {
    await new Promise((idle) => requestIdleCallback(idle));
    await load().catch(() => {});
  }
}
