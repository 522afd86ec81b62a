import { keepPreviousData, queryOptions } from "@tanstack/react-query";

import { api, body } from "../api/client";
import { keys } from "../api/keys";
import type { Cluster } from "../api/types";
import type { Filters } from "./useFilters";

const LAYERS_PER_PAGE = 50;
const LARGEST_PAGE = 500;

export const fleetQuery = queryOptions({
  queryKey: [...keys.fleet, "counts"],
  queryFn: ({ signal }) => body(api.GET("/api/v1/fleet", { signal })),
});

export const layersQuery = (filters: Filters) =>
  queryOptions({
    queryKey: [...keys.fleet, "layers", filters],
    queryFn: ({ signal }) =>
      body(api.GET("/api/v1/layers", { params: { query: { ...filters, limit: LAYERS_PER_PAGE } }, signal })),
    placeholderData: keepPreviousData,
  });

export const clustersQuery = queryOptions({
  queryKey: [...keys.fleet, "clusters"],
  queryFn: async ({ signal }) => {
    const clusters: Cluster[] = [];
    let cursor: string | undefined;
    do {
      const query = { cursor, limit: LARGEST_PAGE };
      const page = await body(api.GET("/api/v1/clusters", { params: { query }, signal }));
      clusters.push(...page.items);
      cursor = page.next ?? undefined;
    } while (cursor);
    return clusters;
  },
});
