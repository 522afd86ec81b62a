import "./fleet.css";

import { useQuery } from "@tanstack/react-query";

import { Loaded } from "../widgets/Loaded";
import { count } from "../widgets/text";
import { Clusters } from "./Clusters";
import { Layers } from "./Layers";
import { clustersQuery, fleetQuery } from "./queries";
import { StatusTiles } from "./StatusTiles";
import { useFilters } from "./useFilters";

export function FleetPage() {
  const fleet = useQuery(fleetQuery);
  const { cluster: chosen } = useFilters().filters;
  const cluster = useQuery(clustersQuery).data?.find(({ name }) => name === chosen);
  return (
    <>
      <title>Fleet · comal</title>
      <header className="page-header">
        <h1>Fleet</h1>
        {fleet.data && (
          <p className="muted">
            {count((cluster ?? fleet.data).layers.total, "layer")} in{" "}
            {cluster?.name ?? count(fleet.data.clusters.total, "cluster")}
          </p>
        )}
      </header>
      <Loaded query={fleet} what="the counts">
        {({ layers }) => <StatusTiles counts={cluster?.layers ?? layers} />}
      </Loaded>
      <Layers />
      <Clusters />
    </>
  );
}
