import { lazy, memo, Suspense } from 'react';
import { useThrottled } from '../ui/use-throttled';

const Rendered = lazy(async () => ({ default: (await import('./rendered-markdown')).RenderedMarkdown }));

/** Shows plain text until the renderer has loaded. The longer a text grows, the less often it is parsed again. */
export const Markdown = memo(function Markdown({ text, streaming = false }: { text: string; streaming?: boolean }) {
  const shown = useThrottled(text, 40 + text.length / 250);
  return (
    <Suspense fallback={<p className="wrap-anywhere whitespace-pre-wrap">{text}</p>}>
      <Rendered text={shown} streaming={streaming} />
    </Suspense>
  );
});
