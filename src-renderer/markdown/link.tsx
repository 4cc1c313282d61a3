import { createContext, type ReactNode, use } from 'react';
import { act } from '../app/bridge';
import { readLink } from '../files/places';
import { showPreview } from '../files/preview-store';

/** The folder that a previewed document's relative links start from. */
export const LinkBase = createContext('');

interface Props {
  url: string | undefined;
  /** Whether the path is relative to the project, even when the link is in a document in another folder. */
  fromProject?: boolean;
  children: ReactNode;
}

/** A web address opens in the browser, and a file in its preview. Anything else is only text. */
export function Link({ url = '', fromProject = false, children }: Props): ReactNode {
  const base = use(LinkBase);
  const web = /^(https?:\/\/|mailto:)/i.test(url);
  const place = web ? null : readLink(url);
  if (!web && !place) return <span>{children}</span>;
  return (
    <a
      href={web ? url : '#'}
      title={place ? `Preview ${place.path}` : url}
      draggable={web}
      onAuxClick={(event) => event.preventDefault()}
      onClick={(event) => {
        event.preventDefault();
        if (!place) return void act('app.openLink', { url });
        const rooted = fromProject || /^([a-z]:)?[/\\]/i.test(place.path);
        showPreview({ place: { ...place, path: rooted ? place.path : base + place.path } });
      }}
    >
      {children}
    </a>
  );
}
