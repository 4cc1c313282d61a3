import {
  BedrockRuntimeClient,
  ConverseStreamCommand,
  type ConverseStreamCommandOutput,
} from '@aws-sdk/client-bedrock-runtime';
import type { Client, ModelCall, ReplyStream } from '../providers/clients';
import { STAND_IN_KEY, type Wire } from '../requests/wire';
import { awsCure } from './advice';
import { awsKeys, forgetAwsKeys, regionOf } from './aws-credentials';
import { awsHandler } from './aws-handler';
import { withAcceptedHistory } from './bedrock-history';
import type { Bedrock } from './cloud';
import { signIn } from './sign-in';

type Send = (command: ConverseStreamCommand) => Promise<ConverseStreamCommandOutput>;

const SIGNATURE_HEADERS = ['authorization', 'x-amz-security-token'];

/** Each request's sender is found by its signal, because that is the only object of ours that the library passes on. */
const senders = new WeakMap<AbortSignal, Send>();

// The model library writes Bedrock's requests and reads its replies, but takes no `fetch` for them. Its own AWS client
// would bypass the proxy, retry unseen and pick its own credentials, so that client hands its command to ours.
Object.assign(BedrockRuntimeClient.prototype, {
  send(command: ConverseStreamCommand, { abortSignal }: { abortSignal: AbortSignal }) {
    return senders.get(abortSignal)?.(command);
  },
});
const { send: sendItself } = Object.getPrototypeOf(BedrockRuntimeClient.prototype) as {
  send: (this: BedrockRuntimeClient, ...given: Parameters<Send>) => ReturnType<Send>;
};

async function clientFor(wire: Wire, cloud: Bedrock, modelId: string): Promise<BedrockRuntimeClient> {
  const { key, fetch } = wire.provider;
  const region = /^arn:[\w-]+:bedrock:([a-z\d-]+):/.exec(modelId)?.[1] ?? (await regionOf(cloud));
  const credentials = key === null ? await signIn(wire, awsKeys(cloud, region, fetch), awsCure(cloud)) : null;
  return new BedrockRuntimeClient({
    region,
    ...(cloud.endpoint && { endpoint: cloud.endpoint }),
    ...(cloud.profile && { profile: cloud.profile }),
    ...(credentials
      ? { credentials: { ...credentials }, authSchemePreference: ['sigv4'] }
      : { token: { token: STAND_IN_KEY }, authSchemePreference: ['httpBearerAuth'] }),
    maxAttempts: 1,
    // The mode `auto`, which a profile may name, asks the metadata service.
    defaultsMode: 'standard',
    customUserAgent: 'Muster',
    requestHandler: awsHandler(async (url, init) => {
      if (credentials)
        wire.signIn = Object.fromEntries([...init.headers].filter(([name]) => SIGNATURE_HEADERS.includes(name)));
      try {
        return await wire.fetch(url, init);
      } finally {
        if (wire.head?.status === 403) forgetAwsKeys(cloud);
      }
    }),
  });
}

export async function open(library: Client, wire: Wire, cloud: Bedrock, call: ModelCall): Promise<ReplyStream> {
  const client = await clientFor(wire, cloud, call.model.id);
  senders.set(wire.signal, ({ input }) =>
    sendItself.call(client, new ConverseStreamCommand(withAcceptedHistory(input))),
  );
  // The library needs the region to learn what GovCloud refuses. The other variables stop its unused client's lookups.
  const env = { AWS_REGION: await client.config.region(), no_proxy: '*', AWS_BEDROCK_FORCE_HTTP1: '1' };
  return library.streamSimple(call.model, call.context, { ...call.options, fetch: undefined, env });
}
