import type { LayerName } from "../api/types";

export const layerUrl = ({ cluster, namespace, name }: LayerName) =>
  `/layers/${[cluster, namespace, name].map(encodeURIComponent).join("/")}`;

export const clusterUrl = (cluster: string) => `/?cluster=${encodeURIComponent(cluster)}`;
