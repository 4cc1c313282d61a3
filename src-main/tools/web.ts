import type { Settings } from '../../src-shared/settings/settings';
import type { Tool } from './tool';
import { createWebFetchTool } from './web-fetch';
import { createWebSearchTool } from './web-search';
import { chooseService } from './web/search-services';

/** Returns a function that lists the `web` tools as they are set up then. `web_search` needs a search service. */
export function webTools(settings: () => Settings, searchKey: () => string | null, send: typeof fetch): () => Tool[] {
  const current: Parameters<typeof createWebSearchTool>[0] = () => {
    const { web } = settings();
    return { service: chooseService(web, searchKey()), seconds: web.timeoutSeconds };
  };
  const fetchTool = createWebFetchTool(settings);
  const searchTool = createWebSearchTool(current, send);
  return () => (current().service ? [fetchTool, searchTool] : [fetchTool]);
}
