import type { Client, ModelCall, ReplyStream } from '../providers/clients';
import type { Wire } from '../requests/wire';
import { googleCure } from './advice';
import type { Vertex } from './cloud';
import { signIn } from './sign-in';

/** Signs the wire in, and returns the project that the request is for. A request with a key needs no project. */
async function projectFor(wire: Wire, cloud: Vertex): Promise<string | null> {
  const { key, name, fetch, settings } = wire.provider;
  // A key belongs to one project, which need not be the one that the environment names.
  if (key !== null) return settings.project ?? null;
  const { googleSignIn } = await import('./google-credentials');
  const { headers, project } = await signIn(wire, googleSignIn(cloud, fetch), googleCure(cloud));
  wire.signIn = headers;
  if (project) return project;
  wire.signInFault = {
    reason: `${name} needs a project`,
    cure: "Enter the project's id in Settings → Models, or set GOOGLE_CLOUD_PROJECT.",
  };
  throw new Error('the credentials name none');
}

/** The library is always given a stand-in key, since it would otherwise fetch a new token for each request. */
export async function open(library: Client, wire: Wire, cloud: Vertex, call: ModelCall): Promise<ReplyStream> {
  const project = await projectFor(wire, cloud);
  const scope = project ? `/projects/${encodeURIComponent(project)}/locations/${cloud.location}` : '';
  const { debug } = console;
  // Google's client prints remarks on the environment as it is made, which would go to the output of `muster run`.
  console.debug = () => {};
  try {
    return library.streamSimple({ ...call.model, baseUrl: cloud.service.baseUrl + scope }, call.context, call.options);
  } finally {
    console.debug = debug;
  }
}
