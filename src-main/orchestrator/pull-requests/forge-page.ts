/** Windows opens no link that is longer than about this. */
const LONGEST_LINK = 2000;

export interface Proposed {
  head: string;
  base: string;
  title: string;
  body: string;
}

/** Returns the web address of a remote's repository, without its credentials, or null for one on a disk. */
export function webAddressOf(remoteAddress: string): URL | null {
  // A single letter before the colon is a Windows drive.
  const given = URL.parse(remoteAddress.replace(/^([^/:\\]{2,}):(?!\/\/)\/?/, 'ssh://$1/'));
  if (!given?.hostname || given.protocol === 'file:') return null;
  const path = given.pathname.replace(/(\.git)?\/*$/, '');
  if (given.protocol.startsWith('http')) return new URL(`${given.origin}${path}`);
  if (given.hostname === 'ssh.dev.azure.com')
    return new URL(`https://dev.azure.com${path.replace(/^\/v3(.*)\/([^/]+)$/, '$1/_git/$2')}`);
  return URL.parse(`https://${given.hostname.replace(/^(alt)?ssh\./, '')}${path}`);
}

export function mayBeGitHub({ hostname }: URL): boolean {
  return !/gitlab|bitbucket|codeberg|azure|visualstudio/.test(hostname);
}

/** Returns the forge's page for proposing a branch. `said` is the push's output, in which a forge may have named it. */
export function proposalPage(repository: URL, proposed: Proposed, said: string): string {
  const whole = pageFor(repository, proposed, said);
  return whole.length <= LONGEST_LINK ? whole : pageFor(repository, { ...proposed, body: '' }, said);
}

function pageFor(repository: URL, { head, base, title, body }: Proposed, said: string): string {
  const at = (path: string, query: Record<string, string>): string =>
    `${repository.href}/${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString()}`;
  const { hostname, pathname } = repository;
  if (hostname.includes('gitlab') || said.includes('/-/merge_requests/')) {
    const fields = Object.entries({ source_branch: head, target_branch: base, title, description: body });
    return at('-/merge_requests/new', Object.fromEntries(fields.map(([key, text]) => [`merge_request[${key}]`, text])));
  }
  if (hostname === 'bitbucket.org') return at('pull-requests/new', { source: head, dest: base });
  if (pathname.includes('/_git/')) return at('pullrequestcreate', { sourceRef: head, targetRef: base });
  // GitHub, Gitea and Forgejo share this page.
  const inPath = (branch: string): string => branch.split('/').map(encodeURIComponent).join('/');
  return at(`compare/${inPath(base)}...${inPath(head)}`, { expand: '1', title, body });
}
