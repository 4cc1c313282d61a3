import { Search } from 'lucide-react';
import type { ReactNode } from 'react';

export const SEARCH_BOX_ID = 'search-box';

interface Props {
  query: string;
  onChange: (query: string) => void;
  onEnter: () => void;
}

export function SearchBox({ query, onChange, onEnter }: Props): ReactNode {
  return (
    <label className="relative flex items-center">
      <Search className="absolute left-2.5 text-muted" />
      <input
        id={SEARCH_BOX_ID}
        data-stop
        type="search"
        aria-label="Search conversations"
        placeholder="Search"
        maxLength={500}
        value={query}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.nativeEvent.isComposing) return;
          // The conversation that opens takes the focus, and its message box would get this key as a new line.
          event.preventDefault();
          onEnter();
        }}
        className="h-8 w-full rounded-md pr-2 pl-8 hover:bg-hover"
      />
    </label>
  );
}
