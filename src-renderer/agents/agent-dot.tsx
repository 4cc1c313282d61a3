import type { ReactNode } from 'react';

export function AgentDot({ color }: { color: string | null }): ReactNode {
  // Only the hue is used, so that any colour shows in both themes. The browser ignores a colour that it cannot read.
  const style = color ? { backgroundColor: `oklch(from ${color} 0.7 min(c, 0.14) h)` } : undefined;
  return <span style={style} className="size-2 shrink-0 rounded-full bg-edge" />;
}
