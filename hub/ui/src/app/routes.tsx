import { Link, type RouteObject } from "react-router";

import { FleetPage } from "../fleet/FleetPage";
import { LayerPage } from "../layer/LayerPage";
import { Empty } from "../widgets/Empty";
import { Shell } from "./Shell";

const notFound = (
  <Empty title="There is no such page">
    <title>Not found · comal</title>
    <Link to="/">Go to the fleet</Link>
  </Empty>
);

const crashed = (
  <Empty title="This page cannot be shown">The hub may have been upgraded since you opened it. Reload the page.</Empty>
);

export const routes: RouteObject[] = [
  {
    element: <Shell />,
    children: [
      {
        errorElement: crashed,
        children: [
          { path: "/", element: <FleetPage /> },
          { path: "/layers/:cluster/:namespace/:name", element: <LayerPage /> },
          { path: "*", element: notFound },
        ],
      },
    ],
  },
];
