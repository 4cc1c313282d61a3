import { openPods } from '../open-pods';

// This stands for a Muster that has one Job running and one waiting for a node, until a test kills it.
const settings = JSON.parse(process.argv[2]!);
const request = { sessionId: '1', runId: null, deadlineSeconds: 3600, signal: new AbortController().signal };
const host = await openPods(settings, 'killed').start({ ...request, onWaiting() {} });
await host.connect(request.signal);
await openPods({ ...settings, pod: { nodeSelector: { pool: 'none' } } }, 'killed').start({
  ...request,
  onWaiting: (cause) => cause.startsWith('Waiting for a node') && console.log('ready'),
});
