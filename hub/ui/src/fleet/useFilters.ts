import { useLocation, useSearchParams } from "react-router";

const NAMES = ["q", "cluster", "status", "cursor"] as const;

/** Named as in the API. */
export type Filters = Partial<Record<(typeof NAMES)[number], string>>;

/** The fleet's filters and page. They live in the URL, so that a view can be shared. */
export function useFilters() {
  const [params, setParams] = useSearchParams();
  const state: unknown = useLocation().state;
  // Cursors only lead forward, so the history entry remembers those that led here.
  const trail = Array.isArray(state) ? state.map(String) : [];

  const filters: Filters = {};
  for (const name of NAMES) {
    const value = params.get(name);
    if (value) filters[name] = value;
  }

  function go(changes: Filters, options: { replace?: boolean; state?: string[] } = {}) {
    const next = Object.entries({ ...filters, cursor: "", ...changes }).filter(([, value]) => value);
    setParams(next, { preventScrollReset: !("cursor" in changes), flushSync: true, ...options });
  }

  return {
    filters,
    filtered: Boolean(filters.q ?? filters.cluster ?? filters.status),
    filter: (changes: Filters) => go(changes),
    search: (q: string) => go({ q }, { replace: true }),
    clear: () => go({ q: "", cluster: "", status: "" }),
    nextPage: (cursor: string) => go({ cursor }, { state: [...trail, filters.cursor ?? ""] }),
    previousPage: () => go({ cursor: trail.at(-1) ?? "" }, { state: trail.slice(0, -1) }),
    previousIsKnown: trail.length > 0,
  };
}
