import { memo, useEffect, useMemo, useState } from 'react';
import { type Components, Streamdown } from 'streamdown/core';
import { KeepSelection } from '../ui/reading/keep-selection';
import { CodeBlock } from './code-block';
import { Link } from './link';
import { linkPlaces, PLACE_CLASS } from './link-places';
import { splitIntoPieces } from './pieces';

const PLAIN_TAGS = 'p h1 h2 h3 h4 h5 h6 ul ol li hr strong blockquote thead tbody tr th td sup sub'.split(' ');

/** Streamdown's core build leaves raw HTML as text. Links and images can also leave the page, so they are replaced. */
const COMPONENTS: Components = {
  ...Object.fromEntries(PLAIN_TAGS.map((tag) => [tag, tag])),
  a: ({ href, className, children }) => (
    <Link url={href} fromProject={className === PLACE_CLASS}>
      {children}
    </Link>
  ),
  img: ({ src, alt }) => <Link url={src}>Image: {alt || src}</Link>,
  input: ({ checked }) => <span>{checked ? '☑' : '☐'}</span>,
  inlineCode: ({ children }) => <code>{children}</code>,
  code: ({ className, children }) => (
    <CodeBlock
      language={/language-(\S+)/.exec(className ?? '')?.[1] ?? ''}
      code={typeof children === 'string' ? children.replace(/\n$/, '') : ''}
    />
  ),
  table: ({ children }) => (
    <div tabIndex={0} className="markdown-block overflow-x-auto rounded-lg border">
      <table>{children}</table>
    </div>
  ),
};

const PLUGINS = [linkPlaces];
const LINK_DEFINITION = /^ {0,3}\[[^\]\n]+\]:/m;

/** A long text is drawn one piece at a time, and the rest shows as plain text until it is drawn. */
export const RenderedMarkdown = memo(function RenderedMarkdown(props: { text: string; streaming: boolean }) {
  const pieces = useMemo(() => splitIntoPieces(props.text), [props.text]);
  const [drawn, setDrawn] = useState(1);
  useEffect(() => {
    if (drawn > pieces.length) return undefined;
    const timer = setTimeout(() => setDrawn(drawn + 1), 0);
    return () => clearTimeout(timer);
  }, [drawn, pieces.length]);

  return (
    <KeepSelection className="flex flex-col gap-2.5">
      {pieces.map((text, index) =>
        index < drawn ? (
          <Piece key={index} text={text} streaming={props.streaming && index === pieces.length - 1} />
        ) : (
          <p key={index} className="wrap-anywhere whitespace-pre-wrap">
            {text}
          </p>
        ),
      )}
    </KeepSelection>
  );
});

const Piece = memo(function Piece({ text, streaming }: { text: string; streaming: boolean }) {
  // A change of mode replaces every element under the reader. Only a link's definition needs the text parsed as one.
  const [wasStreamed] = useState(streaming);
  const inBlocks = streaming || (wasStreamed && !LINK_DEFINITION.test(text));
  return (
    <Streamdown
      className="markdown"
      mode={inBlocks ? 'streaming' : 'static'}
      parseIncompleteMarkdown={streaming}
      components={COMPONENTS}
      rehypePlugins={PLUGINS}
    >
      {text}
    </Streamdown>
  );
});
